package dev.millrace.stream.table;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Broker;
import dev.millrace.broker.fetch.DelayedFetch;
import dev.millrace.broker.fetch.FetchLimits;
import dev.millrace.broker.fetch.FetchResult;
import dev.millrace.broker.fetch.PartitionFetch;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Workers;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.PartitionRequest.ReadPosition;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.stream.live.LiveSpan;
import dev.millrace.stream.render.DecodedChunk;
import dev.millrace.stream.rows.TableDraft;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.store.SortedStore;
import dev.millrace.stream.store.StoreException;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one table up with its topic. It is the table's only writer, and takes one step at a time:
 * some maintenance, then a long-poll fetch, whose records it applies and publishes. Use on the
 * table's loop.
 */
final class TableFeeder implements LogContinuity.Listener {
  private static final int FETCH_BYTES = 4 * DecodedChunk.READ_BYTES;

  /** Retention wakes no fetch, so this is also how late a view may hear of it. */
  private static final long MAX_WAIT_MS = 500;

  /** A larger fetch is a table that is behind, which live tables must not have to wait for. */
  private static final int MAX_LIVE_BYTES = 128 << 10;

  /** A new table keeps the history of about this much of the log, and skips that of the rest. */
  private static final long FIRST_HISTORY_BYTES = 64 << 20;

  /** The stored deadline for tombstones lags by up to this, so an idle table seldom writes. */
  private static final long DEADLINE_STEP_MS = 30_000;

  private final KeyTable table;
  private final KeyTables tables;
  private final Broker broker;
  private final Loop loop;
  private final TableMaintenance maintenance;
  private final SchemaWatch schemaWatch;
  private final List<LogContinuity> partitions = new ArrayList<>();

  /** The partitions in which the table has begun to keep history. */
  private final BitSet withHistory = new BitSet();

  private @Nullable TableFile file;
  private @Nullable TableState published;
  private @Nullable DelayedFetch fetch;
  private @Nullable Promise<Void> sleep;
  private boolean isWoken;
  private boolean discards;
  private int rounds;

  TableFeeder(KeyTable table, KeyTables tables, Broker broker) {
    this.table = table;
    this.tables = tables;
    this.broker = broker;
    loop = broker.loop();
    maintenance = new TableMaintenance(table, tables.settings());
    schemaWatch = new SchemaWatch(table, broker);
  }

  void start() {
    Futures.attempt(() -> tables.open(topic()))
        .onSuccess(
            opened -> {
              file = opened;
              published = opened.state();
              for (int index = 0; index < published.partitions().size(); index++) {
                withHistory.set(index, published.partition(index).end() > 0);
              }
            })
        .compose(opened -> schemaWatch.load(opened, topic()))
        .onComplete(unused -> step(), this::onFailed);
  }

  /** The step in progress ends first. */
  void stop(boolean discardsTable) {
    discards = discardsTable;
    wakeUp();
  }

  boolean uses(@Nullable SortedStore store) {
    return file != null && file.store() == store;
  }

  long publishedEnd(int partition) {
    return requireNonNull(published).partition(partition).end();
  }

  void onNeed(TableNeed need) {
    boolean hasWork = !need.fields().isEmpty() || need.ends().size() > partitions.size();
    if (file != null) {
      for (Map.Entry<Integer, Long> start : need.starts().entrySet()) {
        hasWork |= maintenance.onLogStart(file.state(), start.getKey(), start.getValue());
      }
    }
    if (hasWork) {
      wakeUp();
    }
  }

  @Override
  public void onVerified(int partition, long logStartOffset) {
    maintenance.onLogStart(state(), partition, logStartOffset);
    wakeUp();
  }

  @Override
  public void onDiverged(int partition) {
    table.rebuild("partition " + partition + " no longer has records that it had read", true);
  }

  private void wakeUp() {
    isWoken = true;
    if (fetch != null) {
      fetch.forceComplete();
    } else if (sleep != null) {
      sleep.tryComplete();
    }
  }

  private void step() {
    if (table.isClosed()) {
      tables.onStopped(table, file, discards);
      return;
    }
    isWoken = false;
    Futures.attempt(() -> step(topic()))
        .onComplete(
            unused -> table.listeners().scheduleNextRound(loop, this::step), this::onFailed);
  }

  private Future<Void> step(Topic topic) {
    requireKnownIncreases(topic);
    schemaWatch.recheckIfDue(state());
    if (maintenance.hasMissedRecords(state())) {
      table.rebuild("retention has removed records that it had not read", false);
    }
    if (table.isClosed()) {
      return Future.succeededFuture();
    }
    long historyBytes = tables.settings().historyBytesFor(tables.sizeOf(topic.id()));
    Optional<Consumer<TableDraft>> edit =
        maintenance.next(state(), topic, loop.monotonicMs(), historyBytes).or(this::storeDeadline);
    if (edit.isEmpty()) {
      publish(List.of());
      return fetch(topic, MAX_WAIT_MS);
    }
    TableFile edited = requireNonNull(file);
    long nowMs = loop.nowMs();
    return loop.diskWorkers()
        .run(
            () -> {
              edited.edit(topic, nowMs, edit.get());
              return List.<LiveSpan>of();
            })
        .onSuccess(this::publish)
        .compose(
            unused ->
                state().historyBytes() / 2 > historyBytes
                    ? Future.succeededFuture()
                    : fetch(topic, 0));
  }

  /** So that the table can go on after a restart, over what compaction has removed meanwhile. */
  private Optional<Consumer<TableDraft>> storeDeadline() {
    long nowMs = loop.nowMs();
    long cutAt = broker.topics().metadata(Principal.NODE).history().tombstoneTimeCutAt();
    long storedLeftMs = Math.max(0, state().header().deadline().leftMs(nowMs, cutAt));
    return partitions.stream()
        .map(LogContinuity::deadline)
        .min(Comparator.comparingLong(deadline -> deadline.leftMs(nowMs, cutAt)))
        .filter(deadline -> deadline.leftMs(nowMs, cutAt) - storedLeftMs > DEADLINE_STEP_MS)
        .map(deadline -> draft -> draft.setDeadline(deadline));
  }

  /** This node can read records past an increase's ends before its metadata has that increase. */
  private void requireKnownIncreases(Topic topic) {
    TableState state = state();
    if (state.hasSplitKeys()
        && IntStream.range(0, state.partitions().size())
            .anyMatch(
                index -> {
                  long last = state.partition(index).end() - 1;
                  return state.increases().generationOf(index, last)
                      != topic.increases().generationOf(index, last);
                })) {
      table.rebuild("it had ordered records without knowing that partitions were added", true);
    }
  }

  private Future<Void> fetch(Topic topic, long maxWaitMs) {
    List<PartitionFetch> requested = new ArrayList<>();
    for (int index = 0; index < topic.partitions().size(); index++) {
      if (index == partitions.size()) {
        partitions.add(
            new LogContinuity(broker, topic.partition(index), state().header().deadline(), this));
      }
      partitions
          .get(index)
          .position(topic, state().partition(index))
          .ifPresent(at -> requested.add(new PartitionFetch(at, DecodedChunk.READ_BYTES)));
    }
    long waitMs = isWoken || table.isClosed() ? 0 : maxWaitMs;
    if (requested.isEmpty()) {
      return sleep(waitMs);
    }
    // So that one busy partition does not fill every fetch.
    Collections.rotate(requested, rounds++);
    fetch =
        broker
            .reads()
            .fetch(Principal.NODE, requested, new FetchLimits(FETCH_BYTES, 1, waitMs, true));
    return fetch
        .result()
        .andThen(unused -> fetch = null)
        .compose(
            fetched ->
                apply(topic, requested, fetched)
                    .onSuccess(unused -> noteProgress(requested, fetched)));
  }

  private Future<Void> sleep(long waitMs) {
    Promise<Void> woken = Promise.promise();
    sleep = woken;
    long timer = loop.after(waitMs, woken::tryComplete);
    return woken.future().andThen(unused -> loop.cancel(timer));
  }

  private Future<Void> apply(
      Topic topic, List<PartitionFetch> requested, List<FetchResult> fetched) {
    Topic latest = broker.topics().metadata(Principal.NODE).find(topic.id());
    if (latest == null || latest.partitions().size() != topic.partitions().size()) {
      // These records cannot be ordered until the table knows where the partitions were added.
      fetched.forEach(FetchResult::release);
      return Future.succeededFuture();
    }
    List<Future<FetchApplier.Input>> inputs = new ArrayList<>();
    for (int i = 0; i < requested.size(); i++) {
      ReadPosition position = requested.get(i).position();
      if (fetched.get(i) instanceof FetchResult.Failed failed) {
        onFetchFailed(position.partition().index(), failed.error());
      } else if (fetched.get(i) instanceof FetchResult.Records records
          && records.chunk().nextOffset() > position.offset()) {
        inputs.add(inputOf(topic, position, records.chunk()));
      } else {
        fetched.get(i).release();
      }
    }
    if (inputs.isEmpty()) {
      return Future.succeededFuture();
    }
    boolean isLive = fetched.stream().mapToLong(FetchResult::size).sum() <= MAX_LIVE_BYTES;
    var applier = new FetchApplier(requireNonNull(file), topic, loop.nowMs());
    Workers workers = isLive ? loop.diskWorkers() : loop.backgroundWorkers();
    return Future.all(inputs)
        .map(unused -> inputs.stream().map(Future::result).toList())
        .compose(all -> workers.run(() -> applier.apply(all)))
        .compose(
            ids ->
                ids.isEmpty()
                    ? Future.succeededFuture()
                    : schemaWatch
                        .resolve(ids)
                        .compose(
                            found ->
                                workers.run(Executors.callable(() -> applier.applyWith(found)))))
        .onSuccess(unused -> publish(applier.published()))
        .mapEmpty();
  }

  private Future<FetchApplier.Input> inputOf(Topic topic, ReadPosition position, ReadResult read) {
    int index = position.partition().index();
    double bytesPerOffset =
        (double) read.payload().size() / (double) (read.nextOffset() - position.offset());
    double bytesLeft =
        bytesPerOffset * (double) (read.bounds().lastStableOffset() - read.nextOffset());
    long historyBytes = Math.min(FIRST_HISTORY_BYTES, tables.settings().historyBytesFor(0));
    if (bytesLeft * topic.partitions().size() <= (double) historyBytes) {
      withHistory.set(index);
    }
    boolean keepsHistory = withHistory.get(index);
    return partitions
        .get(index)
        .mayHaveLostTombstones()
        .map(
            mayHaveLost ->
                new FetchApplier.Input(
                    position.partition(),
                    read,
                    mayHaveLost,
                    keepsHistory,
                    keepsHistory && table.listeners().isFollowed(index)));
  }

  private void noteProgress(List<PartitionFetch> requested, List<FetchResult> fetched) {
    for (int i = 0; i < requested.size(); i++) {
      if (fetched.get(i) instanceof FetchResult.Records records) {
        int index = requested.get(i).position().partition().index();
        OffsetBounds bounds = records.chunk().bounds();
        maintenance.onLogStart(state(), index, bounds.logStartOffset());
        partitions.get(index).onFetched(publishedEnd(index) >= bounds.lastStableOffset());
      }
    }
  }

  private void onFetchFailed(int partition, BrokerException error) {
    partitions.get(partition).onFetchFailed();
    if (error.code() == ErrorCode.CORRUPT_MESSAGE) {
      table.close(error, false);
    }
  }

  private void publish(List<LiveSpan> spans) {
    if (state().boundsVersion() != requireNonNull(published).boundsVersion()) {
      // Each reader finds its own retractions and new token in the table.
      table.listeners().abandonAll();
    }
    published = state();
    table.listeners().publish(spans);
    if (!partitions.isEmpty() && partitions.stream().allMatch(LogContinuity::wasEverVerified)) {
      table.onAdvanced(requireNonNull(file));
    }
  }

  private void onFailed(Throwable failure) {
    if (failure instanceof FetchApplier.LostTombstoneException) {
      table.rebuild("compaction may have removed tombstones that it had not read", false);
    } else if (failure instanceof FetchApplier.SchemasChangedException) {
      schemaWatch.rebuild();
    } else if (failure instanceof StoreException damage && file != null) {
      table.close(tables.onStoreFailed(file.store(), damage), false);
    } else {
      BrokerException cause = BrokerException.of(failure);
      table.close(cause, cause.code() == ErrorCode.UNKNOWN_TOPIC_ID);
    }
    step();
  }

  private Topic topic() {
    return broker.topics().metadata(Principal.NODE).require(table.topicId());
  }

  private TableState state() {
    return requireNonNull(file).state();
  }
}
