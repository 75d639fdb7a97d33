package dev.millrace.stream.live;

import static java.util.Objects.requireNonNull;

import dev.millrace.bus.Loop;
import dev.millrace.stream.render.Change;
import dev.millrace.stream.render.RecordRenderer;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.Selection;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Tests every record for the audiences of a feed that no index serves. They take turns on one
 * worker, each at its own place in a chain of the recent spans. One that falls too far behind, or
 * whose filter runs out of time, is detached, so they can hold up neither the feed nor its memory.
 */
final class FilterLane {
  private static final long MAX_LAG_BYTES = 8 << 20;
  private static final long LAG_CHECK_BYTES = 1 << 20;
  private static final long JOB_MS = 5;
  private static final int MAX_TURNS_PER_JOB = 512;

  /** A lane with more audiences, or slower jobs, leaves the workers of live traffic alone. */
  private static final int MAX_LIGHT_AUDIENCES = 16;

  /** The last link of the chain is empty, and is filled by the next append. */
  private static final class Link {
    final long bytesBefore;
    @Nullable LiveSpan span;
    @Nullable Link next;

    Link(long bytesBefore) {
      this.bytesBefore = bytesBefore;
    }
  }

  private record Rendered(int partition, RenderedRecords records) {}

  /** One audience's share of a job. The worker moves {@code at} and fills in the results. */
  private static final class Turn {
    final Audience audience;
    final Set<Integer> partitions;
    final List<Rendered> results = new ArrayList<>();
    Link at;
    boolean mustCatchUp;

    Turn(Audience audience, Link at) {
      this.audience = audience;
      this.at = at;
      partitions = Set.copyOf(audience.outboxes().keySet());
    }
  }

  private final Loop loop;
  private final SendQueue sendQueue;
  private final Runnable onAdvanced;

  /** Each audience's first link that it has not been tested on, longest waiting first. */
  private final Map<Audience, Link> places = new LinkedHashMap<>();

  private Link first = new Link(0);
  private Link last = first;
  private boolean isRunning;
  private boolean wasSlow;

  FilterLane(Loop loop, SendQueue sendQueue, Runnable onAdvanced) {
    this.loop = loop;
    this.sendQueue = sendQueue;
    this.onAdvanced = onAdvanced;
  }

  void add(Audience audience) {
    audience.markScanned();
    places.put(audience, last);
  }

  void remove(Audience audience) {
    places.remove(audience);
  }

  void append(LiveSpan span) {
    if (places.isEmpty()) {
      return;
    }
    Link filled = last;
    last = new Link(filled.bytesBefore + span.bytes());
    filled.span = span;
    filled.next = last;
    if (filled.bytesBefore / LAG_CHECK_BYTES != last.bytesBefore / LAG_CHECK_BYTES) {
      places.entrySet().stream()
          .filter(place -> filled.bytesBefore - place.getValue().bytesBefore > MAX_LAG_BYTES)
          .map(Map.Entry::getKey)
          .toList()
          .forEach(Audience::detachAll);
    }
  }

  /** Starts a job, unless one is running or there is nothing to do. */
  void run() {
    if (isRunning || places.isEmpty()) {
      return;
    }
    Link end = last;
    List<Turn> turns =
        places.entrySet().stream()
            .filter(place -> place.getValue() != end)
            .limit(MAX_TURNS_PER_JOB)
            .map(place -> new Turn(place.getKey(), place.getValue()))
            .toList();
    if (turns.isEmpty()) {
      return;
    }
    isRunning = true;
    boolean isLight = !wasSlow && places.size() <= MAX_LIGHT_AUDIENCES;
    (isLight ? loop.computeWorkers() : loop.backgroundWorkers())
        .run(() -> takeTurns(turns, end))
        .onSuccess(taken -> turns.subList(0, taken).forEach(this::finish))
        .onFailure(failure -> turns.forEach(turn -> turn.audience.detachAll()))
        .onComplete(
            unused -> {
              isRunning = false;
              cutPassedLinks();
              onAdvanced.run();
              run();
            });
  }

  /** For the same reason as in an {@link Outbox}. Not while a job runs. */
  private void cutPassedLinks() {
    long passed = last.bytesBefore;
    for (Link place : places.values()) {
      passed = Math.min(passed, place.bytesBefore);
    }
    while (first.bytesBefore < passed) {
      Link cut = first;
      first = requireNonNull(cut.next);
      cut.next = null;
      cut.span = null;
    }
  }

  /** On a worker. Returns how many audiences had their turn. */
  private int takeTurns(List<Turn> turns, Link end) {
    long deadlineMs = loop.monotonicMs() + JOB_MS;
    int taken = 0;
    boolean hasTime = true;
    while (hasTime && taken < turns.size()) {
      Turn turn = turns.get(taken++);
      while (hasTime && turn.at != end && !turn.mustCatchUp) {
        LiveSpan span = requireNonNull(turn.at.span);
        if (turn.partitions.contains(span.partition())) {
          turn.mustCatchUp = !render(span, turn);
        }
        turn.at = requireNonNull(turn.at.next);
        hasTime = loop.monotonicMs() < deadlineMs;
      }
    }
    wasSlow = !hasTime;
    return taken;
  }

  /** On a worker. Returns false if the audience has to catch up instead. */
  private boolean render(LiveSpan span, Turn turn) {
    Selection selection = turn.audience.selection();
    List<Change> changes = span.changes();
    var renderer = new RecordRenderer(selection);
    BooleanSupplier isOutOfTime = RecordRenderer.timeLimit(selection, loop::monotonicMs);
    for (Change change : changes) {
      if (isOutOfTime.getAsBoolean() || !Audience.render(change, selection, renderer)) {
        return false;
      }
    }
    turn.results.add(new Rendered(span.partition(), renderer.finish(span.from(), span.next())));
    return true;
  }

  private void finish(Turn turn) {
    if (turn.mustCatchUp) {
      turn.audience.detachAll();
    } else if (places.remove(turn.audience) != null) {
      places.put(turn.audience, turn.at);
      for (Rendered result : turn.results) {
        Outbox outbox = turn.audience.outboxes().get(result.partition());
        if (outbox != null) {
          outbox.append(result.records(), sendQueue);
        }
      }
    }
  }
}
