package dev.millrace.broker;

import static java.util.Objects.requireNonNull;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionRequest.EndWatch;
import dev.millrace.partition.PartitionRequest.Position;
import dev.millrace.partition.PartitionRequest.Standing;
import dev.millrace.partition.PartitionRequest.Watch;
import dev.millrace.partition.PartitionRequest.WatchId;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One long poll over many partitions. It watches them at all their owners, reads those that have
 * records, and goes round again while that is too little and time is left. While it waits for
 * records, it holds none.
 */
public final class Fetch {
  public record Want(Position position, int maxBytes) {}

  /**
   * The first batch found comes whole, even if it is over either limit on bytes.
   *
   * @param stableOnly whether to stop at the last stable offset, and list the aborted transactions
   */
  public record Limits(int maxBytes, int minBytes, long maxWaitMs, boolean stableOnly) {}

  private static final int MAX_SAMPLE_BYTES = 64 << 10;

  private final Loop loop;
  private final Courier courier;
  private final Owners owners;
  private final Supplier<WatchId> watchIds;
  private final List<Want> wants;
  private final Limits limits;
  private final long deadlineMs;
  private final Map<Address, List<Integer>> wantsByOwner = new HashMap<>();
  private final Map<Address, WatchId> watching = new HashMap<>();
  private final Promise<List<Fetched>> result = Promise.promise();
  private boolean hurried;
  private @Nullable Consumer<PartitionId> guard;

  Fetch(
      Loop loop,
      Courier courier,
      Owners owners,
      Supplier<WatchId> watchIds,
      List<Want> wants,
      Limits limits) {
    this.loop = loop;
    this.courier = courier;
    this.owners = owners;
    this.watchIds = watchIds;
    this.wants = wants;
    this.limits = limits;
    deadlineMs = loop.steadyMs() + (limits.minBytes() > 0 ? limits.maxWaitMs() : 0);
    for (int i = 0; i < wants.size(); i++) {
      Address owner = owners.of(wants.get(i).position().partition());
      wantsByOwner.computeIfAbsent(owner, unused -> new ArrayList<>()).add(i);
    }
  }

  /** One entry for each want, in order, for the caller to release. */
  public Future<List<Fetched>> result() {
    return result.future();
  }

  /** Stops waiting. The result still comes, with whatever is there. */
  public void hurry() {
    hurried = true;
    endWatches();
  }

  /** The guard throws a refusal for a partition that must not be read. */
  void guardBy(Consumer<PartitionId> guard) {
    this.guard = guard;
  }

  void begin() {
    hurried = guard != null && wants.stream().anyMatch(want -> refusalOf(want) != null);
    round(null, limits.minBytes());
  }

  private void round(@Nullable List<Fetched> seen, long missingBytes) {
    watch(seen, missingBytes)
        .map(this::guarded)
        .compose(standings -> new Gathering(courier, owners, wants, limits).read(standings))
        .onSuccess(this::finishOrRepeat)
        .onFailure(result::fail);
  }

  /** After the wait, so that a right that was taken away meanwhile counts. */
  private List<Standing> guarded(List<Standing> standings) {
    for (int i = 0; guard != null && i < wants.size(); i++) {
      Refusal refusal = refusalOf(wants.get(i));
      if (refusal != null) {
        Gathering.releaseSample(standings.set(i, closed(refusal)));
      }
    }
    return standings;
  }

  private @Nullable Refusal refusalOf(Want want) {
    try {
      requireNonNull(guard).accept(want.position().partition());
      return null;
    } catch (Refusal refusal) {
      return refusal;
    }
  }

  private void finishOrRepeat(List<Fetched> fetched) {
    long bytes = fetched.stream().mapToLong(Fetched::size).sum();
    if (bytes >= limits.minBytes()
        || wants.isEmpty()
        || waitLeftMs() <= 0
        || !fetched.stream().allMatch(this::isAtEnd)) {
      result.complete(fetched);
    } else {
      fetched.forEach(Fetched::release);
      round(fetched, limits.minBytes() - bytes);
    }
  }

  /** Waiting helps only where everything has been read: not after an error, or at a limit. */
  private boolean isAtEnd(Fetched fetched) {
    return fetched instanceof Fetched.Records records
        && records.chunk().nextOffset() >= records.chunk().bounds().end(limits.stableOnly());
  }

  private Future<List<Standing>> watch(@Nullable List<Fetched> seen, long missingBytes) {
    Standing[] standings = new Standing[wants.size()];
    List<Future<?>> answers = new ArrayList<>();
    // If the missing bytes arrive, then some owner gets at least an even share of them.
    long share = missingBytes / Math.max(wantsByOwner.size(), 1);
    wantsByOwner.forEach(
        (owner, indexes) -> {
          List<Position> positions = indexes.stream().map(i -> unseen(i, seen)).toList();
          int sampleBytes =
              seen == null && missingBytes <= 1 ? Math.min(limits.maxBytes(), MAX_SAMPLE_BYTES) : 0;
          WatchId id = watchIds.get();
          watching.put(owner, id);
          answers.add(
              courier
                  .ask(
                      owner,
                      new Watch(
                          id, positions, waitLeftMs(), share, limits.stableOnly(), sampleBytes))
                  .andThen(
                      answer -> {
                        watching.remove(owner);
                        endWatches();
                        for (int i = 0; i < indexes.size(); i++) {
                          standings[indexes.get(i)] =
                              answer.succeeded() ? answer.result().get(i) : closed(answer.cause());
                        }
                      }));
        });
    return Future.join(answers)
        .transform(unused -> Future.succeededFuture(Arrays.asList(standings)));
  }

  private static Standing closed(Throwable failure) {
    Refusal refusal = Refusal.of(failure);
    return new Standing.Closed(refusal.code(), refusal.getMessage());
  }

  private Position unseen(int want, @Nullable List<Fetched> seen) {
    Position position = wants.get(want).position();
    return seen != null && seen.get(want) instanceof Fetched.Records records
        ? new Position(position.partition(), position.leaderEpoch(), records.chunk().nextOffset())
        : position;
  }

  private void endWatches() {
    watching.forEach((owner, id) -> courier.ask(owner, new EndWatch(id)));
    watching.clear();
  }

  private long waitLeftMs() {
    return hurried ? 0 : deadlineMs - loop.steadyMs();
  }
}
