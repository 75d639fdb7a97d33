package dev.millrace.partition;

import static dev.millrace.partition.api.PartitionRequest.ANY_EPOCH;

import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.log.LogStore;
import dev.millrace.log.repair.RepairData;
import dev.millrace.log.wal.WalContext;
import dev.millrace.log.wal.WalLimits;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionEnd;
import dev.millrace.metadata.ReplicaLogInfo;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.GetRemovedTombstones;
import dev.millrace.partition.api.IdempotencyKeyWrite;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.partition.api.PartitionRequest.DamagedRecords;
import dev.millrace.partition.api.PartitionRequest.DeleteRecords;
import dev.millrace.partition.api.PartitionRequest.DescribeDamage;
import dev.millrace.partition.api.PartitionRequest.DescribeDisk;
import dev.millrace.partition.api.PartitionRequest.DescribeLeader;
import dev.millrace.partition.api.PartitionRequest.DescribeLogSize;
import dev.millrace.partition.api.PartitionRequest.DescribeProducers;
import dev.millrace.partition.api.PartitionRequest.DescribeTopicSizes;
import dev.millrace.partition.api.PartitionRequest.EndWatch;
import dev.millrace.partition.api.PartitionRequest.FindIdempotencyKey;
import dev.millrace.partition.api.PartitionRequest.ListOffset;
import dev.millrace.partition.api.PartitionRequest.OffsetForLeaderEpoch;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadDamaged;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.partition.api.PartitionRequest.Watch;
import dev.millrace.partition.api.PartitionRequest.WriteTxnMarker;
import dev.millrace.partition.api.ReadForRepair;
import dev.millrace.partition.api.ReadableRange;
import dev.millrace.partition.api.ReplicaFetchRequest;
import dev.millrace.partition.api.ReplicaFetchResponse;
import dev.millrace.partition.api.RetentionPreview;
import dev.millrace.partition.follower.ReplicaFetcherManager;
import dev.millrace.partition.leader.IdempotencyKeyQuota;
import dev.millrace.partition.leader.MoveRates;
import dev.millrace.partition.leader.OffsetLookups;
import dev.millrace.partition.leader.PartitionLeader;
import dev.millrace.partition.leader.ReplicaFetchSessions;
import dev.millrace.partition.repair.LogScrubber;
import dev.millrace.partition.repair.RepairContext;
import dev.millrace.partition.repair.ScrubPace;
import dev.millrace.partition.replica.AlterPartitionSender;
import dev.millrace.partition.replica.DiskReserve;
import dev.millrace.partition.replica.FlushScheduler;
import dev.millrace.partition.replica.PartitionMeters;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaContext;
import dev.millrace.partition.replica.ReplicaLogInfoHandler;
import dev.millrace.partition.replica.ReplicaReader;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;

/** Owns one event loop's share of the node's replicas, and serves the requests for them. */
public final class PartitionService {
  private static final long REOPEN_MS = 5000;

  /**
   * What all of a node's partition verticles share. The node is registered under {@code
   * incarnation}.
   */
  public record NodeResources(
      UUID incarnation,
      PartitionOwners owners,
      MetadataView view,
      TopicFolders folders,
      NodeProgress progress,
      DiskReserve reserve,
      PartitionMeters meters,
      WalLimits walLimits,
      ScrubPace scrubPace,
      int maxOpenFiles,
      long producerLifetimeMs,
      long moveBytesPerSecond) {}

  private final Loop loop;
  private final NodeResources resources;
  private final RpcEndpoint rpc;
  private final LogStore store;
  private final ReplicaManager replicas;
  private final DelayedReads delayedReads;
  private final ReplicaFetchSessions fetchSessions;
  private final ReplicaFetcherManager fetchers;
  private final PartitionMaintenance maintenance;
  private final ProgressRecorder progress;

  public PartitionService(Loop loop, Address address, NodeResources resources) {
    this.loop = loop;
    this.resources = resources;
    rpc = new RpcEndpoint(loop, address);
    var controller = new ControllerClient(loop, rpc, resources.view());
    var context =
        new ReplicaContext(
            address.node(),
            resources.incarnation(),
            loop,
            resources.view(),
            resources.reserve(),
            resources.meters(),
            new FlushScheduler(loop),
            new AlterPartitionSender(address.node(), resources.view(), controller::sendOnce),
            new RepairContext(loop, rpc, resources.view(), resources.meters().damage()));
    int verticles = resources.owners().local().size();
    int maxOpenFiles = Math.max(1, resources.maxOpenFiles() / verticles);
    var walContext =
        new WalContext(
            resources.folders().disk(),
            resources.folders().wal(),
            resources.walLimits(),
            loop.walWorkers(),
            loop.diskWorkers(),
            loop::endOfTurn,
            loop::randomLong,
            resources.meters()::recordSync);
    store = new LogStore(walContext, maxOpenFiles);
    var keyQuota = new IdempotencyKeyQuota(verticles);
    fetchers = new ReplicaFetcherManager(context, rpc);
    replicas =
        new ReplicaManager(
            id -> resources.owners().of(id).equals(address),
            resources.folders(),
            resources.progress(),
            store,
            context,
            rpc,
            fetchers,
            keyQuota);
    maintenance =
        new PartitionMaintenance(
            replicas, context, keyQuota, verticles, resources.producerLifetimeMs());
    boolean isFirst = resources.owners().local().get(0).equals(address);
    progress = new ProgressRecorder(replicas, resources.progress(), loop.diskWorkers(), isFirst);
    delayedReads = new DelayedReads(loop, replicas, resources.meters());
    var moveRates =
        new MoveRates(loop, resources.view(), resources.meters(), resources.moveBytesPerSecond());
    fetchSessions =
        new ReplicaFetchSessions(loop, rpc, resources.view(), replicas::requireLeader, moveRates);
  }

  /** Completes once every log has been recovered. */
  public Future<Void> start() {
    serveClients();
    serveNodes();
    resources.view().watch(loop, replicas::applyMetadata);
    loop.every(PartitionMaintenance.PERIOD_MS, maintenance::run);
    loop.every(PartitionMaintenance.PERIOD_MS, store::maintain);
    loop.every(
        ReplicaFetchRequest.KEEPALIVE_MS,
        () -> {
          fetchSessions.maintain();
          fetchers.maintain();
        });
    loop.every(ProgressRecorder.PERIOD_MS, progress::run);
    loop.every(REOPEN_MS, replicas::reopenFailed);
    new LogScrubber(loop, resources.scrubPace(), resources.meters().damage(), this::openLogs)
        .start();
    return rpc.open().compose(unused -> replicas.openAll()).compose(unused -> progress.storeNow());
  }

  /** Completes with whether every log was flushed. */
  public Future<Boolean> stop() {
    return replicas.closeAll().eventually(progress::storeNow).eventually(store::close);
  }

  private void serveClients() {
    rpc.serve(Append.class, this::append);
    rpc.serve(
        WriteTxnMarker.class,
        request ->
            onLeader(
                request.partition(),
                request.leaderEpoch(),
                leader -> leader.appendMarker(request)));
    rpc.serve(Read.class, this::read);
    rpc.serve(Watch.class, delayedReads::begin);
    rpc.serve(EndWatch.class, delayedReads::end);
    rpc.serve(
        ListOffset.class,
        request ->
            onLeader(
                request.partition(),
                request.leaderEpoch(),
                leader -> OffsetLookups.listOffset(leader, request)));
    rpc.serve(
        OffsetForLeaderEpoch.class,
        request ->
            onLeader(
                request.partition(),
                request.leaderEpoch(),
                leader -> OffsetLookups.offsetForLeaderEpoch(leader, request.epoch())));
    rpc.serve(
        DeleteRecords.class,
        request ->
            onLeader(request.partition(), ANY_EPOCH, leader -> leader.deleteRecords(request)));
    rpc.serve(
        DescribeLeader.class,
        request -> onLeader(request.partition(), ANY_EPOCH, OffsetLookups::describeLeader));
    rpc.serve(
        ReadableRange.Query.class,
        query -> onLeader(query.partition(), ANY_EPOCH, PartitionLeader::readableRange));
    rpc.serve(RetentionPreview.Query.class, this::previewRetention);
    rpc.serve(
        DescribeProducers.class,
        request -> onReplica(request.partition(), replica -> replica.producers().describe()));
    rpc.serve(
        DescribeLogSize.class,
        request -> onReplica(request.partition(), replica -> replica.log().sizeBytes()));
    rpc.serve(DescribeTopicSizes.class, request -> Future.succeededFuture(topicSizes()));
    rpc.serve(DescribeDisk.class, request -> loop.diskWorkers().run(resources.reserve()::measure));
    rpc.serve(FindIdempotencyKey.class, this::findIdempotencyKey);
    rpc.serve(
        ReadDamaged.class,
        request ->
            onReplica(request.partition(), Function.identity())
                .compose(replica -> replica.log().readDamaged(request.offset())));
    rpc.serve(DescribeDamage.class, request -> Future.succeededFuture(describeDamage()));
  }

  private void serveNodes() {
    rpc.onTold(
        ReplicaFetchRequest.class,
        request -> {
          replicas.applyMetadata();
          fetchSessions.onRequest(request);
        });
    rpc.onTold(ReplicaFetchResponse.class, fetchers::onResponse);
    rpc.serve(ReadForRepair.class, this::readForRepair);
    rpc.serve(
        GetRemovedTombstones.class,
        request ->
            onReplica(
                request.partition(), replica -> replica.log().removedRecords().tombstonesBelow()));
    rpc.serve(
        PartitionEnd.Query.class,
        query -> onLeader(query.partition(), query.leaderEpoch(), OffsetLookups::end));
    rpc.serve(
        ReplicaLogInfo.Query.class,
        request ->
            onReplica(
                request.partition(),
                replica ->
                    ReplicaLogInfoHandler.describe(
                        replica, request.leaderEpoch(), resources.incarnation())));
  }

  private Future<AppendResult> append(Append request) {
    // Once the leader owns the batch its response is wrapped, so a failure here means that the
    // batch is still ours to release.
    Future<Future<AppendResult>> accepted =
        replicas.whenOpen(
            request.partition(),
            partition ->
                Future.succeededFuture(
                    partition.requireLeader(request.leaderEpoch()).append(request)));
    return accepted.succeeded()
        ? accepted.result()
        : accepted.onFailure(rejected -> request.batch().release()).compose(Function.identity());
  }

  private Future<ReadResult> read(Read request) {
    return onLeader(
            request.partition(),
            request.leaderEpoch(),
            leader -> ReplicaReader.read(leader.replica(), request))
        .onSuccess(result -> resources.meters().recordRead(request, result));
  }

  private Future<RetentionPreview> previewRetention(RetentionPreview.Query query) {
    var settings = new TopicSettings(query.settings());
    return onLeader(
        query.partition(),
        ANY_EPOCH,
        leader -> RetentionPreviewer.preview(leader.replica(), settings, loop.nowMs()));
  }

  private Future<RepairData> readForRepair(ReadForRepair request) {
    return onReplica(request.partition(), Function.identity())
        .compose(
            replica ->
                replica
                    .log()
                    .readForRepair(request.range(), replica.producers().firstUndecidedOffset()))
        .recover(failure -> translateIoFailure(request.partition(), failure));
  }

  private List<DamagedRecords> describeDamage() {
    return openReplicas().stream()
        .flatMap(replica -> replica.repairer().describe().stream())
        .limit(DescribeDamage.MAX_LISTED)
        .toList();
  }

  private List<LogScrubber.NamedLog> openLogs() {
    return openReplicas().stream()
        .filter(replica -> replica.log().sizeBytes() > 0)
        .map(replica -> new LogScrubber.NamedLog(replica.toString(), replica.log()))
        .toList();
  }

  private List<Replica> openReplicas() {
    List<Replica> open = new ArrayList<>();
    replicas.forEachOpen(partition -> open.add(partition.replica()));
    return open;
  }

  private Future<List<IdempotencyKeyWrite>> findIdempotencyKey(FindIdempotencyKey request) {
    List<PartitionId> ids =
        request.partitions().stream()
            .map(index -> new PartitionId(request.topicId(), index))
            .toList();
    return replicas
        .whenNotOpening(ids.stream())
        .transform(
            unused -> Future.succeededFuture(idempotencyKeyWrites(ids, request.producerId())));
  }

  private List<IdempotencyKeyWrite> idempotencyKeyWrites(List<PartitionId> ids, long producerId) {
    List<IdempotencyKeyWrite> found = new ArrayList<>();
    for (PartitionId id : ids) {
      IdempotencyKeyWrite write =
          replicas
              .requireLeader(id, ANY_EPOCH)
              .replica()
              .producers()
              .findIdempotencyKey(producerId);
      if (write != null) {
        found.add(write);
      }
    }
    return found;
  }

  private Map<UUID, Long> topicSizes() {
    Map<UUID, Long> sizes = new HashMap<>();
    replicas.forEachOpen(
        each ->
            sizes.merge(
                each.replica().id().topicId(), each.replica().log().sizeBytes(), Long::sum));
    return sizes;
  }

  /** For requests that a follower can serve too. */
  private <R> Future<R> onReplica(PartitionId id, Function<Replica, R> query) {
    return replicas.whenOpen(
        id, partition -> Future.succeededFuture(query.apply(partition.replica())));
  }

  private <R> Future<R> onLeader(
      PartitionId id, int epoch, Function<PartitionLeader, Future<R>> action) {
    return replicas
        .whenOpen(id, partition -> action.apply(partition.requireLeader(epoch)))
        .recover(failure -> translateIoFailure(id, failure));
  }

  private <R> Future<R> translateIoFailure(PartitionId id, Throwable failure) {
    if (!(failure instanceof IOException)) {
      return Future.failedFuture(failure);
    }
    // If the topic was deleted meanwhile, that is the error to report.
    resources.view().current().require(id.topicId());
    return Future.failedFuture(
        new BrokerException(
            ErrorCode.KAFKA_STORAGE_ERROR, "The disk failed: " + failure.getMessage()));
  }
}
