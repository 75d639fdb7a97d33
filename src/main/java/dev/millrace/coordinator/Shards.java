package dev.millrace.coordinator;

import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Owners;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One kind of coordinator on one node: a {@link Shard} for each partition of its log. */
public final class Shards<E, M extends Machine<E>> {
  private final Loop loop;
  private final Courier courier;
  private final MetadataView view;
  private final Owners owners;
  private final Charter<E, M> charter;
  private final List<Shard<E, M>> shards;
  private @Nullable Metadata followed;
  private boolean stopped;

  public Shards(
      Loop loop, Courier courier, MetadataView view, Owners owners, Charter<E, M> charter) {
    this.loop = loop;
    this.courier = courier;
    this.view = view;
    this.owners = owners;
    this.charter = charter;
    var ticker = new Ticker(loop, charter.clock(), this::tick);
    shards =
        Stream.generate(() -> new Shard<>(loop, charter, ticker))
            .limit(charter.partitions())
            .toList();
  }

  /** Call it once the courier is open. Nothing runs until the log exists. */
  public void start() {
    view.watch(loop, this::follow);
    follow();
  }

  public void stop() {
    stopped = true;
    follow();
  }

  /** By partition. A client may hear of a new lead before this loop has, so this looks first. */
  @SuppressWarnings("ReferenceEquality") // Whatever changes is a new object.
  public List<Shard<E, M>> current() {
    if (view.current() != followed) {
      follow();
    }
    return shards;
  }

  /** Joins the answers of all that this node leads. */
  public <R> Future<List<R>> gather(Function<M, List<R>> question) {
    List<Future<List<R>>> parts =
        current().stream()
            .filter(Shard::isLed)
            .map(shard -> shard.<List<R>>ask((it, reply) -> reply.answer(question.apply(it))))
            .toList();
    return Future.all(parts)
        .map(unused -> parts.stream().flatMap(part -> part.result().stream()).toList())
        .recover(this::askAgainIfMoved);
  }

  /** A listing names no subject to look for elsewhere, so clients give up on "not coordinator". */
  private <R> Future<R> askAgainIfMoved(Throwable failure) {
    Refusal why = Refusal.of(failure);
    return Future.failedFuture(
        why.code() == ErrorCode.NOT_COORDINATOR
            ? new Refusal(
                ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
                "Some " + charter.subjects() + " have just moved; try again")
            : why);
  }

  private void tick() {
    shards.forEach(Shard::tick);
  }

  private void follow() {
    followed = view.current();
    Topic topic = followed.find(charter.topic());
    if (topic == null) {
      return;
    }
    for (int index = 0; index < shards.size(); index++) {
      Placement placement = topic.partitions().get(index);
      PartitionId id = topic.partition(index);
      boolean leads = !stopped && placement.leader() == courier.address().node();
      var log =
          new StateLog(loop, courier, owners.here(id), topic.name(), id, placement.leaderEpoch());
      shards.get(index).follow(leads ? log : null);
    }
  }
}
