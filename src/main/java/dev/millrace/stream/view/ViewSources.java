package dev.millrace.stream.view;

import dev.millrace.broker.Broker;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.broker.rpc.Retries;
import dev.millrace.bus.Loop;
import dev.millrace.filter.Filter;
import dev.millrace.filter.IndexField;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Workers;
import dev.millrace.stream.catchup.AsyncSemaphore;
import dev.millrace.stream.catchup.ReadPermits;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.seek.OffsetResolver;
import dev.millrace.stream.seek.SharedStartOffsets;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.stream.table.KeyTable;
import dev.millrace.stream.table.KeyTables;
import dev.millrace.stream.table.TableNeed;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;

/** What one loop's views and lookups read from. They check no rights. Use on that loop only. */
public record ViewSources(
    Broker broker,
    OffsetResolver offsets,
    KeyTables tables,
    BlockCache cache,
    ReadPermits permits) {

  /** How long a lookup waits for a table that is being built. The build goes on. */
  private static final long LOOKUP_TIMEOUT_MS = 25_000;

  /** The key's newest record as of now or later, if a view with this selection would hold it. */
  public Future<Optional<DecodedRecord>> lookup(UUID topicId, Selection selection, byte[] key) {
    Loop loop = broker.loop();
    long deadlineMs = loop.monotonicMs() + LOOKUP_TIMEOUT_MS;
    Filter filter = selection.filter();
    boolean isCheap = filter == null || filter.isCheap();
    Workers workers = isCheap ? loop.diskWorkers() : loop.backgroundWorkers();
    AsyncSemaphore queue = isCheap ? permits.lookups() : permits.unindexed();
    Function<KeyTable, Future<Optional<DecodedRecord>>> attempt =
        table ->
            await(table, topicId, List.of(), deadlineMs)
                .compose(
                    unused ->
                        queue.run(loop, () -> workers.run(() -> find(table, selection, key))));
    return Retries.retry(loop, () -> withTable(topicId, attempt));
  }

  /** The state of the topic's table, once that has all that is committed now. */
  public Future<TableState> currentState(UUID topicId) {
    return withTable(topicId, table -> await(table, topicId, List.of(), Long.MAX_VALUE));
  }

  /** Completes once the table has all that is committed now, and the indexes if it can. */
  Future<TableState> await(KeyTable table, UUID topicId, List<IndexField> fields, long deadlineMs) {
    return Futures.attempt(
            () ->
                offsets.resolveShared(
                    Principal.NODE,
                    broker.topics().metadata(Principal.NODE).require(topicId),
                    new StartPosition.Earliest()))
        .map(SharedStartOffsets::start)
        .map(now -> table.await(broker.loop(), new TableNeed(now.offsets(), now.ends(), fields)))
        .compose(met -> withDeadline(met, deadlineMs));
  }

  /** On a worker, which also encodes the record. */
  private static Optional<DecodedRecord> find(KeyTable table, Selection selection, byte[] key) {
    Optional<DecodedRecord> found =
        table.read(rows -> rows.newest(key)).filter(record -> record.isShownBy(selection.filter()));
    found.ifPresent(record -> record.json(selection.raw()));
    return found;
  }

  private Future<TableState> withDeadline(Promise<TableState> met, long deadlineMs) {
    if (met.future().isComplete() || deadlineMs == Long.MAX_VALUE) {
      return met.future();
    }
    Loop loop = broker.loop();
    String reason = "The topic's key table is still being built; try again";
    long timer =
        loop.after(
            deadlineMs - loop.monotonicMs(),
            () -> met.tryFail(new BrokerException(ErrorCode.REQUEST_TIMED_OUT, reason)));
    return met.future().andThen(unused -> loop.cancel(timer));
  }

  private <T> Future<T> withTable(UUID topicId, Function<KeyTable, Future<T>> work) {
    return Futures.attempt(
        () -> {
          KeyTable table = tables.acquire(topicId);
          return work.apply(table).andThen(unused -> table.release());
        });
  }
}
