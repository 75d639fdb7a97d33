package dev.millrace.stream.view;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.rpc.Retries;
import dev.millrace.bus.Loop;
import dev.millrace.filter.Filter;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.Workers;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.stream.catchup.AsyncSemaphore;
import dev.millrace.stream.render.DecodedChunk;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.render.FetchedBatches;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.rows.TableSnapshot;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.seek.SharedStartOffsets;
import dev.millrace.stream.table.KeyTable;
import dev.millrace.stream.table.TableNeed;
import dev.millrace.stream.view.UnstableKeySearch.OpenRun;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** One loop's lookups by key. They check no rights. Use on that loop only. */
public final class KeyLookups {
  /** How long a lookup waits for its table. A build goes on. */
  private static final long TIMEOUT_MS = 25_000;

  /** With more than this behind an open transaction, a lookup waits for that to end. */
  private static final long MAX_UNSTABLE_BYTES = 16 << 20;

  private static final long MAX_POLL_MS = 250;
  private static final int MAX_OPEN_RUNS = 4096;

  private final ViewSources sources;
  private final Loop loop;

  /** Oldest first. */
  private final Map<PartitionId, OpenRun> openRuns = new LinkedHashMap<>();

  public KeyLookups(ViewSources sources) {
    this.sources = sources;
    loop = sources.broker().loop();
  }

  /** The key's newest record as of now or later, if a view with this selection would hold it. */
  public Future<Optional<DecodedRecord>> lookUp(UUID topicId, Selection selection, byte[] key) {
    long deadlineMs = loop.monotonicMs() + TIMEOUT_MS;
    return Retries.retry(
        loop,
        () ->
            sources.withTable(
                topicId,
                table ->
                    sources
                        .currentOffsets(topicId)
                        .compose(first -> awaitCommitted(topicId, first, first, 1, deadlineMs))
                        .compose(
                            now ->
                                new Lookup(table, topicId, key, deadlineMs, now).run(selection))));
  }

  /**
   * A write with {@code acks=1} is answered before it is committed. Completes with offsets at which
   * all that the leaders had at {@code first} is committed, or lost.
   */
  private Future<SharedStartOffsets> awaitCommitted(
      UUID topicId,
      SharedStartOffsets first,
      SharedStartOffsets latest,
      long delayMs,
      long deadlineMs) {
    boolean isCommitted =
        first.unstable().entrySet().stream()
            .allMatch(
                then -> {
                  LeaderStatus now = latest.unstable().get(then.getKey());
                  return now == null
                      || now.bounds().highWatermark()
                          >= Math.min(now.logEndOffset(), then.getValue().logEndOffset());
                });
    // A single replica commits a write before it answers.
    if (isCommitted
        || sources.broker().topics().metadata(Principal.NODE).require(topicId).replicas() == 1) {
      return Future.succeededFuture(latest);
    }
    if (loop.monotonicMs() >= deadlineMs) {
      return Future.failedFuture(
          new BrokerException(
              ErrorCode.REQUEST_TIMED_OUT,
              "The topic's latest writes are not replicated yet; try again"));
    }
    return Future.<Void>future(waited -> loop.after(delayMs, waited::complete))
        .compose(unused -> sources.currentOffsets(topicId))
        .compose(
            next ->
                awaitCommitted(
                    topicId, first, next, Math.min(2 * delayMs, MAX_POLL_MS), deadlineMs));
  }

  /** One attempt. */
  private final class Lookup {
    private final KeyTable table;
    private final UUID topicId;
    private final byte[] key;
    private final long deadlineMs;
    private final SharedStartOffsets now;
    private final List<DecodedRecord> unstable = new ArrayList<>();

    /** The high watermarks of the partitions that had too much to search. */
    private final Map<Integer, Long> unsearched = new HashMap<>();

    Lookup(KeyTable table, UUID topicId, byte[] key, long deadlineMs, SharedStartOffsets now) {
      this.table = table;
      this.topicId = topicId;
      this.key = key;
      this.deadlineMs = deadlineMs;
      this.now = now;
    }

    Future<Optional<DecodedRecord>> run(Selection selection) {
      Filter filter = selection.filter();
      boolean isCheap = filter == null || filter.isCheap();
      Workers workers = isCheap ? loop.diskWorkers() : loop.backgroundWorkers();
      AsyncSemaphore queue = isCheap ? sources.permits().lookups() : sources.permits().unindexed();
      var stable = new TableNeed(now.start().offsets(), now.start().ends(), List.of());
      return Future.all(now.unstable().keySet().stream().map(this::search).toList())
          .compose(unused -> await(stable, "The topic's key table is still being built"))
          .compose(
              state ->
                  unsearched.isEmpty()
                      ? Future.succeededFuture(state)
                      : await(
                          new TableNeed(Map.of(), unsearched, List.of()),
                          "An open transaction holds back too many of the topic's records"))
          .compose(unused -> queue.run(loop, () -> workers.run(() -> find(selection))));
    }

    /** On a worker, which also encodes the record. */
    private Optional<DecodedRecord> find(Selection selection) {
      Optional<DecodedRecord> found =
          table.read(this::newestOfEachKey).stream()
              .filter(record -> record.isShownBy(selection.filter()))
              .max(Comparator.comparingLong(record -> record.message().timestamp()));
      found.ifPresent(record -> record.json(selection.raw()));
      return found;
    }

    private List<DecodedRecord> newestOfEachKey(TableSnapshot rows) {
      Map<ByteBuffer, List<DecodedRecord>> byKey = new LinkedHashMap<>();
      rows.keysSpelled(key).forEach(each -> byKey.put(ByteBuffer.wrap(each), new ArrayList<>()));
      for (DecodedRecord record : unstable) {
        byKey
            .computeIfAbsent(
                ByteBuffer.wrap(requireNonNull(record.message().key())),
                unused -> new ArrayList<>())
            .add(record);
      }
      return byKey.entrySet().stream()
          .flatMap(each -> rows.newest(each.getKey().array(), each.getValue()).stream())
          .toList();
    }

    private Future<Void> search(int index) {
      var partition = new PartitionId(topicId, index);
      long lastStableOffset = requireNonNull(now.start().ends().get(index));
      long highWatermark = requireNonNull(now.unstable().get(index)).bounds().highWatermark();
      OpenRun known = openRuns.get(partition);
      OpenRun run =
          known != null && known.from() == lastStableOffset ? known : OpenRun.at(lastStableOffset);
      var search = new UnstableKeySearch(key, run, highWatermark);
      Promise<Void> done = Promise.promise();
      searchOn(partition, search, done);
      return done.future()
          .onSuccess(
              unused -> {
                search.newest().ifPresent(unstable::add);
                if (!search.isDone()) {
                  unsearched.put(index, highWatermark);
                }
              });
    }

    private void searchOn(PartitionId partition, UnstableKeySearch search, Promise<Void> done) {
      openRuns.put(partition, search.run());
      if (openRuns.size() > MAX_OPEN_RUNS) {
        openRuns.remove(openRuns.keySet().iterator().next());
      }
      if (search.isDone() || search.searchedBytes() > MAX_UNSTABLE_BYTES) {
        done.complete();
        return;
      }
      long offset = search.offset();
      sources
          .permits()
          .indexed()
          .run(loop, () -> readInto(search, partition))
          .onFailure(done::fail)
          .onSuccess(
              unused -> {
                if (search.offset() > offset) {
                  searchOn(partition, search, done);
                } else {
                  done.fail(
                      new BrokerException(
                          ErrorCode.OFFSET_NOT_AVAILABLE,
                          "The partition's new leader is catching up"));
                }
              });
    }

    private Future<UnstableKeySearch> readInto(UnstableKeySearch search, PartitionId partition) {
      long offset = search.offset();
      var read =
          new Read(
              partition, PartitionRequest.ANY_EPOCH, offset, DecodedChunk.READ_BYTES, true, false);
      return sources
          .broker()
          .reads()
          .read(Principal.NODE, read)
          .compose(
              result ->
                  loop.computeWorkers().run(() -> FetchedBatches.copyOf(partition, offset, result)))
          .compose(
              fetched ->
                  sources
                      .broker()
                      .schemas()
                      .resolver()
                      .resolveFor(fetched.batches())
                      .compose(
                          schemas ->
                              loop.computeWorkers()
                                  .run(
                                      () -> {
                                        search.search(fetched, schemas);
                                        return search;
                                      })));
    }

    private Future<TableState> await(TableNeed need, String reasonIfLate) {
      Promise<TableState> met = table.await(loop, need);
      if (met.future().isComplete()) {
        return met.future();
      }
      long timer =
          loop.after(
              deadlineMs - loop.monotonicMs(),
              () ->
                  met.tryFail(
                      new BrokerException(
                          ErrorCode.REQUEST_TIMED_OUT, reasonIfLate + "; try again")));
      return met.future().andThen(unused -> loop.cancel(timer));
    }
  }
}
