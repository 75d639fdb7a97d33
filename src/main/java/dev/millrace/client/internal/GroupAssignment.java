package dev.millrace.client.internal;

import static java.util.stream.Collectors.toSet;

import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.Role;
import dev.millrace.client.internal.common.ClientErrors;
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
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the partitions that a consumer group assigns, and commits what is processed in them. */
final class GroupAssignment extends PartitionAssignment implements ConsumerRebalanceListener {
  private static final Logger LOG = LoggerFactory.getLogger(GroupAssignment.class);
  private static final long COMMIT_PERIOD_NANOS = 100_000_000;
  private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(5);

  /** Short, since a handler may itself be waiting for the close. */
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

  private final Admin admin;
  private final SubscriptionPoller poller;
  private final String group;
  private final Duration rebalanceTimeout;

  /** What the broker has confirmed, and what it has been sent. */
  private final Map<TopicPartition, Long> confirmed = new HashMap<>();

  private final Map<TopicPartition, Long> sent = new HashMap<>();
  private long sentNanos = System.nanoTime();
  private boolean committing;
  private boolean joined;
  private boolean mayBeStandby;
  private long standbyCheckNanos;

  GroupAssignment(SubscriptionPoller.Context context, String group) {
    super(context);
    this.admin = context.admin();
    this.poller = context.poller();
    this.group = group;
    rebalanceTimeout = context.options().getRebalanceTimeout();
  }

  @Override
  void start() {
    consumer.subscribe(List.of(topicMonitor.latest().name()), this);
  }

  @Override
  boolean hasStarted() {
    return joined;
  }

  @Override
  void beforePoll() {

    if (!committing && System.nanoTime() - sentNanos > COMMIT_PERIOD_NANOS) {
      commitInBackground();
    }
    if (mayBeStandby && System.nanoTime() - standbyCheckNanos > 5 * COMMIT_PERIOD_NANOS) {
      confirmStandby();
    }
  }

  @Override
  void commit(Set<Integer> partitions) {
    if (!numbers(assigned).containsAll(partitions)) {
      throw notOwner();
    }
    commitSync(consumer::commitSync);
  }

  @Override
  void close() {
    try {
      revoke(Set.copyOf(assigned));
    } finally {
      try {
        consumer.close(CloseOptions.timeout(CLOSE_TIMEOUT));
      } catch (KafkaException e) {
        LOG.debug("Group '{}' will notice by itself that this member is gone", group, e);
      }
    }
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> added) {
    // No partition may be left without a position, and Kafka's consumer would not call again.
    while (!added.isEmpty() && !buffer.isStopped()) {
      try {
        assign(Set.copyOf(added));
        break;
      } catch (RuntimeException e) {
        MillraceException failure = ClientErrors.translate(e);
        if (!failure.isRetryable()) {
          poller.fail(failure);
        }
      }
    }
    if (buffer.isStopped()) {
      return;
    }
    joined = true;
    mayBeStandby = assigned.isEmpty();
    if (mayBeStandby) {
      confirmStandby();
    } else {
      subscription.setRole(Role.ACTIVE, numbers(assigned));
    }
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> revoked) {
    revoke(revoked.stream().filter(assigned::contains).collect(toSet()));
    if (!buffer.isStopped()) {
      subscription.setRole(assigned.isEmpty() ? Role.JOINING : Role.ACTIVE, numbers(assigned));
    }
  }

  @Override
  public void onPartitionsLost(Collection<TopicPartition> lost) {
    release(Set.copyOf(lost));
    if (!buffer.isStopped()) {
      subscription.setRole(Role.JOINING, numbers(assigned));
    }
  }

  private void assign(Set<TopicPartition> added) {
    Map<TopicPartition, Long> positions = new HashMap<>();
    tasks
        .callIgnoringWakeup(() -> consumer.committed(added))
        .forEach(
            (partition, committed) -> {
              if (committed != null) {
                positions.put(partition, committed.offset());
              }
            });
    confirmed.putAll(positions);
    sent.putAll(positions);
    positions.putAll(
        firstOffsets(added.stream().filter(each -> !positions.containsKey(each)).toList()));
    assigned.addAll(added);
    moveTo(positions);
    tryCommitSync();
  }

  /** Lets the handler finish and commit, so that the next member repeats nothing. */
  private void revoke(Set<TopicPartition> partitions) {
    Set<Integer> numbers = numbers(partitions);
    long deadline = System.nanoTime() + rebalanceTimeout.toNanos();
    buffer.dropWaiting(numbers);
    deadline = runTasksUntil(() -> !buffer.isBusyWith(numbers), deadline);
    if (!poller.hasFailed() && !partitions.isEmpty()) {
      runTasksUntil(subscription.revoke(numbers)::isDone, deadline);
    }
    tryCommitSync();
    tasks.runPending();
    release(partitions);
  }

  /** Returns the deadline, which closing the subscription brings forward. */
  private long runTasksUntil(BooleanSupplier done, long deadlineNanos) {
    long deadline = deadlineNanos;
    while (!done.getAsBoolean() && System.nanoTime() - deadline < 0) {
      if (buffer.isStopped() && deadline - System.nanoTime() > CLOSE_TIMEOUT.toNanos()) {
        deadline = System.nanoTime() + CLOSE_TIMEOUT.toNanos();
      }
      tasks.runPending();
      tasks.await(5);
    }
    return deadline;
  }

  private void release(Set<TopicPartition> partitions) {
    assigned.removeAll(partitions);
    confirmed.keySet().removeAll(partitions);
    sent.keySet().removeAll(partitions);
    // After the end, the user may still ask how far it got.
    if (!buffer.isStopped()) {
      buffer.forget(numbers(partitions));
    }
  }

  private void tryCommitSync() {
    try {
      commitSync(commit -> consumer.commitSync(commit, COMMIT_TIMEOUT));
    } catch (KafkaException e) {
      LOG.warn(
          "A commit for group '{}' failed, so records may be repeated: {}", group, e.getMessage());
    }
  }

  private void commitSync(Consumer<Map<TopicPartition, OffsetAndMetadata>> call) {
    Map<TopicPartition, Long> uncommitted = uncommitted();
    if (!uncommitted.isEmpty()) {
      sent.putAll(uncommitted);
      tasks.runIgnoringWakeup(() -> call.accept(OffsetLookup.toCommit(uncommitted)));
      confirm(uncommitted);
    }
  }

  private void commitInBackground() {
    Map<TopicPartition, Long> uncommitted = uncommitted();
    if (uncommitted.isEmpty()) {
      return;
    }
    sent.putAll(uncommitted);
    sentNanos = System.nanoTime();
    tasks.runIgnoringWakeup(
        () ->
            consumer.commitAsync(
                OffsetLookup.toCommit(uncommitted),
                (unused, failure) -> {
                  committing = false;
                  if (failure == null) {
                    confirm(uncommitted);
                  } else if (ClientErrors.translate(failure).code() == Code.FORBIDDEN) {
                    poller.fail(ClientErrors.translate(failure));
                  }
                }));
    committing = true;
  }

  /** A response that a later commit has overtaken says nothing of what is stored now. */
  private void confirm(Map<TopicPartition, Long> acknowledged) {
    acknowledged.forEach(
        (partition, offset) -> {
          if (offset.equals(sent.get(partition))) {
            confirmed.put(partition, offset);
          }
        });
  }

  private Map<TopicPartition, Long> uncommitted() {
    Map<Integer, Long> processed = buffer.processed();
    Map<TopicPartition, Long> uncommitted = new HashMap<>();
    for (TopicPartition partition : assigned) {
      Long next = processed.get(partition.partition());
      if (next != null
          && !(next.equals(confirmed.get(partition)) && next.equals(sent.get(partition)))) {
        uncommitted.put(partition, next);
      }
    }
    return uncommitted;
  }

  /**
   * Asks the coordinator, since a new member also has no partitions while others are revoking those
   * meant for it.
   */
  private void confirmStandby() {
    standbyCheckNanos = System.nanoTime();
    String self = consumer.groupMetadata().memberId();
    try {
      mayBeStandby =
          ClientErrors.join(admin.describeConsumerGroups(List.of(group)).all()).values().stream()
              .flatMap(described -> described.members().stream())
              .noneMatch(
                  each ->
                      each.consumerId().equals(self)
                          && each.assignment().topicPartitions().isEmpty()
                          && each.targetAssignment().stream()
                              .allMatch(target -> target.topicPartitions().isEmpty()));
    } catch (MillraceException e) {
      mayBeStandby = e.isRetryable();
    }
    subscription.setRole(mayBeStandby ? Role.JOINING : Role.STANDBY, Set.of());
  }
}
