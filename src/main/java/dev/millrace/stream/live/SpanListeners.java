package dev.millrace.stream.live;

import dev.millrace.bus.Loop;
import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** Who follows each partition of a {@link LiveSource}. Use on the source's loop only. */
public final class SpanListeners {
  private static final int MANY_READERS = 20;
  private static final int PARTITIONS_PER_MS = 128;
  private static final long MAX_PAUSE_MS = 45;

  private final Map<Integer, Set<SpanListener>> byPartition = new HashMap<>();

  /** Each listener, with the number of partitions that it follows. */
  private final Map<SpanListener, Integer> all = new LinkedHashMap<>();

  private final UUID topicId;

  public SpanListeners(UUID topicId) {
    this.topicId = topicId;
  }

  /** The listener wants the spans from {@code offset}, and the source is at {@code position}. */
  public void add(SpanListener listener, int partition, long offset, long position) {
    if (position > offset) {
      listener.onSpans(List.of(LiveSpan.emptyAt(partition, position)));
    }
    if (byPartition.computeIfAbsent(partition, unused -> new LinkedHashSet<>()).add(listener)) {
      all.merge(listener, 1, Integer::sum);
    }
  }

  public void remove(SpanListener listener, int partition) {
    Set<SpanListener> listeners = byPartition.get(partition);
    if (listeners != null && listeners.remove(listener)) {
      all.computeIfPresent(listener, (unused, count) -> count == 1 ? null : count - 1);
      if (listeners.isEmpty()) {
        byPartition.remove(partition);
      }
    }
  }

  public boolean isFollowed(int partition) {
    return byPartition.containsKey(partition);
  }

  public boolean isEmpty() {
    return all.isEmpty();
  }

  public void publish(List<LiveSpan> spans) {
    Map<SpanListener, List<LiveSpan>> rounds = new LinkedHashMap<>();
    for (LiveSpan span : spans) {
      for (SpanListener listener : byPartition.getOrDefault(span.partition(), Set.of())) {
        rounds.computeIfAbsent(listener, unused -> new ArrayList<>()).add(span);
      }
    }
    rounds.forEach(SpanListener::onSpans);
  }

  public void abandon(int partition) {
    for (SpanListener listener : List.copyOf(byPartition.getOrDefault(partition, Set.of()))) {
      remove(listener, partition);
      listener.onAbandoned(new PartitionId(topicId, partition));
    }
  }

  public void abandonAll() {
    List.copyOf(byPartition.keySet()).forEach(this::abandon);
  }

  /**
   * Runs a source's next round after one that had records. A round has a cost of its own, so one
   * that many readers share waits a moment, in which a busy topic's records gather.
   */
  public void scheduleNextRound(Loop loop, Runnable round) {
    int readers = 0;
    for (SpanListener listener : all.keySet()) {
      if (listener.isBacklogged()) {
        loop.after(1, () -> scheduleNextRound(loop, round));
        return;
      }
      readers += listener.readers();
    }
    long pauseMs = (readers < MANY_READERS ? 0L : 1L) + byPartition.size() / PARTITIONS_PER_MS;
    if (pauseMs > 0) {
      loop.after(Math.min(pauseMs, MAX_PAUSE_MS), round);
    } else {
      loop.endOfTurn(round);
    }
  }
}
