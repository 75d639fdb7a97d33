package dev.millrace.pipe.run;

import dev.millrace.metadata.StoredPipe;
import dev.millrace.metadata.Topic;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a pipe's own dead letters, up to where they ended when the command was given. Those that
 * fail again land beyond that, so they wait for the next command.
 */
public final class ResendSource implements Source {
  private static final long IDLE_MS = 1000;

  private final Job job;
  private final TopicSource letters;
  private final StoredPipe order;

  public ResendSource(Job job, String topic, StoredPipe order) {
    this.job = job;
    this.order = order;
    letters = new TopicSource(job, topic);
  }

  @Override
  public @Nullable Topic topic() {
    Topic topic = letters.topic();
    return topic != null && topic.id().equals(order.resendTopic()) ? topic : null;
  }

  @Override
  public boolean reads(int partition) {
    return partition < order.resendEnds().size();
  }

  @Override
  public Position earliest(Lane lane) {
    return letters.earliest(lane);
  }

  @Override
  public void read(List<Lane> lanes, Receiver receiver) throws Exception {
    List<Lane> unfinished = lanes.stream().filter(lane -> !isFinished(lane)).toList();
    if (unfinished.isEmpty()) {
      job.calls().rest(IDLE_MS);
      return;
    }
    letters.read(
        unfinished,
        (lane, items, next) ->
            receiver.accept(
                lane,
                items.stream()
                    .filter(letter -> letter.offset() < endOf(lane))
                    .flatMap(letter -> Stream.ofNullable(DeadLetters.revive(job.pipe(), letter)))
                    .toList(),
                Position.at(Math.min(next.offset(), endOf(lane)))));
  }

  @Override
  public boolean isExhausted(List<Lane> lanes) {
    return topic() == null
        || (lanes.size() == order.resendEnds().size() && lanes.stream().allMatch(this::isFinished));
  }

  private boolean isFinished(Lane lane) {
    return lane.position().offset() >= endOf(lane);
  }

  private long endOf(Lane lane) {
    return order.resendEnds().get(lane.index());
  }
}
