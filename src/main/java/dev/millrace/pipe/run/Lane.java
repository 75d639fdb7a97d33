package dev.millrace.pipe.run;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.TransactionalProducer;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.WebClaim;
import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.pipe.define.Definition;
import dev.millrace.record.Message;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One partition while a worker holds it. Each has a transactional id of its own, so opening it
 * fences whoever held it before, and settles what they left open.
 */
public final class Lane {
  private static final int TRANSACTION_TIMEOUT_MS = 30_000;

  /** One batch for a topic. */
  record Write(Topic topic, int partition, List<Message> messages) {}

  private final Job job;
  private final Seat seat;
  private final Topic topic;
  private final int index;
  private final Object tenure;
  private @Nullable TransactionalProducer producer;
  private @Nullable WebClaim claim;
  private Bookmark stored = Bookmark.NONE;
  private Position position = Position.NONE;
  private boolean hasDelivered;

  Lane(Job job, Seat seat, Topic topic, int index, Object tenure) {
    this.job = job;
    this.seat = seat;
    this.topic = topic;
    this.index = index;
    this.tenure = tenure;
  }

  public Topic topic() {
    return topic;
  }

  public int index() {
    return index;
  }

  /** Short, and the same for this partition of this pipe on any node and at any time. */
  public String tag() {
    return Definition.digest(job.group() + " " + topic.id(), 6) + "-" + index;
  }

  /** The next to read, which for files is ahead of what is stored. */
  public Position position() {
    return position;
  }

  public Bookmark stored() {
    return stored;
  }

  public void moveTo(Position next) {
    position = next;
  }

  /**
   * A node that wakes from a freeze may read an old bookmark from a deposed coordinator. Its claim
   * is as old, so no commit on top of that bookmark succeeds.
   */
  public void open() {
    claim = job.calls().await(broker -> Future.succeededFuture(seat.claim()));
    String id = job.group() + "." + index;
    producer =
        job.calls()
            .await(
                broker -> broker.transactions().open(Principal.NODE, id, TRANSACTION_TIMEOUT_MS));
    List<CommittedOffset> offsets =
        job.calls()
            .await(
                broker ->
                    broker
                        .transactions()
                        .stableOffsets(Principal.NODE, job.group(), List.of(id())));
    stored = offsets.isEmpty() ? Bookmark.NONE : Bookmark.of(offsets.get(0));
    position = stored.position();
  }

  /** Stores the position, and goes on from it. */
  public void advance(Position next) {
    commit(stored.at(next));
    position = next;
  }

  public void commit(Bookmark bookmark) {
    commit(bookmark, List.of());
  }

  /** Stores all of it or nothing. */
  void commit(Bookmark bookmark, List<Write> writes) {
    TransactionalProducer open = requireNonNull(producer);
    job.calls()
        .await(
            broker -> {
              open.commitOffsets(requireNonNull(claim), List.of(bookmark.toOffset(id())));
              writes.forEach(each -> open.write(each.topic(), each.partition(), each.messages()));
              return open.commit();
            });
    hasDelivered |= bookmark.position().offset() > stored.position().offset();
    stored = bookmark;
  }

  /** Whether the stored position has moved on since it was opened. */
  boolean hasDelivered() {
    return hasDelivered;
  }

  /** Makes it fit for use after a commit that was refused. */
  void abort() {
    job.calls().await(broker -> requireNonNull(producer).abort());
  }

  PartitionId id() {
    return new PartitionId(topic.id(), index);
  }

  boolean isHeld() {
    return tenure.equals(seat.held().get(index));
  }
}
