package dev.millrace.stream.view;

import dev.millrace.broker.Broker;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.filter.IndexField;
import dev.millrace.metadata.MetadataHistory;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.OffsetForLeaderEpoch;
import dev.millrace.partition.api.PartitionRequest.OffsetResult;
import dev.millrace.stream.catchup.ReadPermits;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.seek.OffsetResolver;
import dev.millrace.stream.seek.SharedStartOffsets;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.stream.table.KeyTable;
import dev.millrace.stream.table.KeyTables;
import dev.millrace.stream.table.TableNeed;
import io.vertx.core.Future;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;

/** What one loop's views and lookups read from. They check no rights. Use on that loop only. */
public record ViewSources(
    Broker broker,
    OffsetResolver offsets,
    KeyTables tables,
    BlockCache cache,
    ReadPermits permits) {

  /** The state of the topic's table, once that has all that is committed now. */
  public Future<TableState> currentState(UUID topicId) {
    return withTable(topicId, table -> await(table, topicId, List.of()));
  }

  /** Completes once the table has all that is committed now, and the indexes if it can. */
  Future<TableState> await(KeyTable table, UUID topicId, List<IndexField> fields) {
    return currentOffsets(topicId)
        .map(SharedStartOffsets::start)
        .compose(
            now ->
                table
                    .await(broker.loop(), new TableNeed(now.offsets(), now.ends(), fields))
                    .future());
  }

  /**
   * Whether the log still has what a reader was sent, as after an unclean election it may not.
   *
   * @param cut the reader's {@link ViewPosition#cut}
   * @param leaderEpoch from its token
   */
  public Future<Boolean> isInLog(TableState table, int partition, long cut, int leaderEpoch) {
    if (leaderEpoch < 0 || leaderEpoch == table.partition(partition).leaderEpoch()) {
      return Future.succeededFuture(true);
    }
    var request =
        new OffsetForLeaderEpoch(
            new PartitionId(table.topicId(), partition), PartitionRequest.ANY_EPOCH, leaderEpoch);
    return broker
        .reads()
        .findEpochEnd(Principal.NODE, request)
        .map(
            result ->
                result instanceof OffsetResult.Found end
                    && end.leaderEpoch() == leaderEpoch
                    && end.offset() >= cut);
  }

  /** The run for the token of a reader of this node's tables. */
  public long lastRun() {
    return history().lastRun();
  }

  /**
   * Whether the cluster has been through a token's run. If not, its folders were put back from a
   * copy, and the token's leader epochs may have been used again for other records.
   */
  public Future<Boolean> hasHadRun(long run) {
    return run == 0 || history().runs().contains(run)
        ? Future.succeededFuture(true)
        : broker.topics().catchUp().map(unused -> history().runs().contains(run));
  }

  private MetadataHistory history() {
    return broker.topics().metadata(Principal.NODE).history();
  }

  /** Where each partition starts and ends. */
  Future<SharedStartOffsets> currentOffsets(UUID topicId) {
    return Futures.attempt(
        () ->
            offsets.resolveShared(
                Principal.NODE,
                broker.topics().metadata(Principal.NODE).require(topicId),
                new StartPosition.Earliest()));
  }

  <T> Future<T> withTable(UUID topicId, Function<KeyTable, Future<T>> work) {
    return Futures.attempt(
        () -> {
          KeyTable table = tables.acquire(topicId);
          return work.apply(table).andThen(unused -> table.release());
        });
  }
}
