package dev.millrace.client.internal;

import static java.util.stream.Collectors.toSet;

import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.Role;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds the partitions that a group assigns, and commits what is processed in them. */
final class Membership extends Holding implements ConsumerRebalanceListener {
  private static final Logger LOG = LoggerFactory.getLogger(Membership.class);
  private static final long COMMIT_PERIOD_NANOS = 100_000_000;
  private static final Duration HANDOVER = Duration.ofSeconds(5);

  private final Admin admin;
  private final Reader reader;
  private final String group;

  /** What the broker has confirmed, and what it has been sent. */
  private final Map<TopicPartition, Long> stored = new HashMap<>();

  private final Map<TopicPartition, Long> sent = new HashMap<>();
  private long sentNanos = System.nanoTime();
  private boolean committing;
  private boolean joined;
  private boolean mayStandBy;
  private long askedNanos;

  Membership(Reader.Parts parts, String group) {
    super(parts);
    this.admin = parts.admin();
    this.reader = parts.reader();
    this.group = group;
  }

  @Override
  void begin() {
    consumer.subscribe(List.of(watch.latest().name()), this);
  }

  @Override
  boolean hasBegun() {
    return joined;
  }

  @Override
  void tend() {

    if (!committing && System.nanoTime() - sentNanos > COMMIT_PERIOD_NANOS) {
      commitInBackground();
    }
    if (mayStandBy && System.nanoTime() - askedNanos > 5 * COMMIT_PERIOD_NANOS) {
      confirmStandby();
    }
  }

  @Override
  void commit(Set<Integer> partitions) {
    if (!numbers(held).containsAll(partitions)) {
      throw notOwner();
    }
    store(consumer::commitSync);
  }

  @Override
  void leave() {
    try {
      handOver(Set.copyOf(held));
    } finally {
      try {
        consumer.close(CloseOptions.timeout(HANDOVER));
      } catch (KafkaException e) {
        LOG.debug("Group '{}' will notice by itself that this member is gone", group, e);
      }
    }
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> added) {
    // No partition may be left without a position, and Kafka's consumer would not call again.
    while (!added.isEmpty() && !inbox.isStopped()) {
      try {
        take(Set.copyOf(added));
        break;
      } catch (RuntimeException e) {
        MillraceException failure = Failures.translate(e);
        if (!failure.isRetryable()) {
          reader.fail(failure);
        }
      }
    }
    if (inbox.isStopped()) {
      return;
    }
    joined = true;
    mayStandBy = held.isEmpty();
    if (mayStandBy) {
      confirmStandby();
    } else {
      stream.stand(Role.ACTIVE, numbers(held));
    }
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> revoked) {
    handOver(revoked.stream().filter(held::contains).collect(toSet()));
    if (!inbox.isStopped()) {
      stream.stand(held.isEmpty() ? Role.JOINING : Role.ACTIVE, numbers(held));
    }
  }

  @Override
  public void onPartitionsLost(Collection<TopicPartition> lost) {
    release(Set.copyOf(lost));
    if (!inbox.isStopped()) {
      stream.stand(Role.JOINING, numbers(held));
    }
  }

  private void take(Set<TopicPartition> added) {
    Map<TopicPartition, Long> places = new HashMap<>();
    errands
        .ask(() -> consumer.committed(added))
        .forEach(
            (partition, committed) -> {
              if (committed != null) {
                places.put(partition, committed.offset());
              }
            });
    stored.putAll(places);
    sent.putAll(places);
    places.putAll(firstOffsets(added.stream().filter(each -> !places.containsKey(each)).toList()));
    held.addAll(added);
    moveTo(places);
    storeIfPossible();
  }

  /** Lets the handler finish and commit, so that the next member repeats nothing. */
  private void handOver(Set<TopicPartition> partitions) {
    Set<Integer> numbers = numbers(partitions);
    long deadline = System.nanoTime() + HANDOVER.toNanos();
    inbox.dropWaiting(numbers);
    runErrandsUntil(() -> !inbox.isBusyWith(numbers), deadline);
    if (!reader.hasFailed() && !partitions.isEmpty()) {
      runErrandsUntil(stream.revoke(numbers)::isDone, deadline);
    }
    storeIfPossible();
    errands.run();
    release(partitions);
  }

  private void runErrandsUntil(BooleanSupplier done, long deadlineNanos) {
    while (!done.getAsBoolean() && System.nanoTime() - deadlineNanos < 0) {
      errands.run();
      errands.rest(5);
    }
  }

  private void release(Set<TopicPartition> partitions) {
    held.removeAll(partitions);
    stored.keySet().removeAll(partitions);
    sent.keySet().removeAll(partitions);
    // After the end, the user may still ask how far it got.
    if (!inbox.isStopped()) {
      inbox.forget(numbers(partitions));
    }
  }

  private void storeIfPossible() {
    try {
      store(commit -> consumer.commitSync(commit, HANDOVER));
    } catch (KafkaException e) {
      LOG.warn(
          "A commit for group '{}' failed, so records may be repeated: {}", group, e.getMessage());
    }
  }

  private void store(Consumer<Map<TopicPartition, OffsetAndMetadata>> call) {
    Map<TopicPartition, Long> due = due();
    if (!due.isEmpty()) {
      sent.putAll(due);
      errands.undisturbed(() -> call.accept(Offsets.toCommit(due)));
      confirm(due);
    }
  }

  private void commitInBackground() {
    Map<TopicPartition, Long> due = due();
    if (due.isEmpty()) {
      return;
    }
    sent.putAll(due);
    sentNanos = System.nanoTime();
    errands.undisturbed(
        () ->
            consumer.commitAsync(
                Offsets.toCommit(due),
                (unused, failure) -> {
                  committing = false;
                  if (failure == null) {
                    confirm(due);
                  } else if (Failures.translate(failure).code() == Code.FORBIDDEN) {
                    reader.fail(Failures.translate(failure));
                  }
                }));
    committing = true;
  }

  /** An answer that a later commit has overtaken says nothing of what is stored now. */
  private void confirm(Map<TopicPartition, Long> answered) {
    answered.forEach(
        (partition, offset) -> {
          if (offset.equals(sent.get(partition))) {
            stored.put(partition, offset);
          }
        });
  }

  private Map<TopicPartition, Long> due() {
    Map<Integer, Long> processed = inbox.processed();
    Map<TopicPartition, Long> due = new HashMap<>();
    for (TopicPartition partition : held) {
      Long next = processed.get(partition.partition());
      if (next != null
          && !(next.equals(stored.get(partition)) && next.equals(sent.get(partition)))) {
        due.put(partition, next);
      }
    }
    return due;
  }

  /** A newcomer also holds nothing while others let go of what is meant for it. */
  private void confirmStandby() {
    askedNanos = System.nanoTime();
    String self = consumer.groupMetadata().memberId();
    try {
      mayStandBy =
          Failures.join(admin.describeConsumerGroups(List.of(group)).all()).values().stream()
              .flatMap(described -> described.members().stream())
              .noneMatch(
                  each ->
                      each.consumerId().equals(self)
                          && GroupAdmin.role(each, GroupState.STABLE) == Role.STANDBY);
    } catch (MillraceException e) {
      mayStandBy = e.isRetryable();
    }
    stream.stand(mayStandBy ? Role.JOINING : Role.STANDBY, Set.of());
  }
}
