package dev.millrace.client.internal;

import dev.millrace.client.Gap;
import dev.millrace.client.StoredRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The buffer between a subscription's poller and its handler: the waiting records, the demand for
 * them, and each partition's delivered and processed offsets. It does no I/O and runs no callback.
 */
final class RecordBuffer {
  private static final int FULL_SIZE = 500;

  /**
   * A step forward in a partition: a record, a gap, or neither, for offsets that hold nothing for a
   * reader, such as a transaction's marker.
   */
  record Step(int partition, long next, @Nullable StoredRecord record, @Nullable Gap gap) {}

  private final boolean autoCommit;
  private final Deque<Step> waiting = new ArrayDeque<>();
  private final Map<Integer, Long> delivered = new TreeMap<>();
  private final Map<Integer, Long> processed = new TreeMap<>();
  private long demand = Long.MAX_VALUE;
  private int suspensions;
  private boolean stopped;
  private boolean handling;
  private @Nullable Step inFlight;

  RecordBuffer(boolean autoCommit) {
    this.autoCommit = autoCommit;
  }

  synchronized void add(List<Step> steps) {
    steps.stream()
        .filter(step -> !stopped && processed.containsKey(step.partition()))
        .forEach(waiting::add);
  }

  synchronized boolean isFull() {
    return waiting.size() >= FULL_SIZE;
  }

  synchronized boolean isEmpty() {
    return waiting.isEmpty() && inFlight == null;
  }

  /** The next step, if one is wanted. Follow it with {@link #handled}. */
  synchronized @Nullable Step take() {
    if (handling || stopped || suspensions > 0 || demand == 0 || waiting.isEmpty()) {
      return null;
    }
    Step step = waiting.remove();
    if (step.record() != null && demand != Long.MAX_VALUE) {
      demand--;
    }
    delivered.put(step.partition(), step.next());
    handling = true;
    inFlight = step;
    return step;
  }

  synchronized void handled(boolean succeeded) {
    handling = false;
    if (!succeeded) {
      inFlight = null;
      stopped = true;
    }
    completeInFlight();
  }

  synchronized void pause() {
    demand = 0;
  }

  synchronized void demand(long more) {
    demand = demand + more < 0 ? Long.MAX_VALUE : demand + more;
    completeInFlight();
  }

  /** Suspends delivery, until as many calls of {@link #unsuspend}. */
  synchronized void suspend() {
    suspensions++;
  }

  synchronized void unsuspend() {
    suspensions--;
  }

  synchronized void stop() {
    stopped = true;
    waiting.clear();
  }

  synchronized boolean isStopped() {
    return stopped;
  }

  /** Starts these partitions afresh. */
  synchronized void startAt(Map<Integer, Long> offsets) {
    forget(offsets.keySet());
    delivered.putAll(offsets);
    processed.putAll(offsets);
  }

  synchronized void dropWaiting(Set<Integer> partitions) {
    waiting.removeIf(step -> partitions.contains(step.partition()));
  }

  synchronized void forget(Set<Integer> partitions) {
    dropWaiting(partitions);
    delivered.keySet().removeAll(partitions);
    processed.keySet().removeAll(partitions);
    if (inFlight != null && partitions.contains(inFlight.partition())) {
      inFlight = null;
    }
  }

  /** Whether a record of these partitions is in flight and may yet count as processed. */
  synchronized boolean isBusyWith(Set<Integer> partitions) {
    return inFlight != null
        && partitions.contains(inFlight.partition())
        && (handling || (autoCommit && !stopped));
  }

  /** Marks nothing, and returns false, if one of the partitions is not assigned. */
  synchronized boolean markProcessed(Map<Integer, Long> offsets) {
    if (!processed.keySet().containsAll(offsets.keySet())) {
      return false;
    }
    // After a seek back, a commit of an earlier delivery must not cover records yet to be
    // redelivered.
    offsets.forEach(
        (partition, next) ->
            processed.merge(
                partition, Math.min(next, delivered.getOrDefault(partition, next)), Math::max));
    return true;
  }

  synchronized Map<Integer, Long> delivered() {
    return new TreeMap<>(delivered);
  }

  synchronized Map<Integer, Long> processed() {
    return new TreeMap<>(processed);
  }

  private void completeInFlight() {
    if (inFlight != null && !handling && demand > 0) {
      if (autoCommit) {
        processed.merge(inFlight.partition(), inFlight.next(), Math::max);
      }
      inFlight = null;
    }
  }
}
