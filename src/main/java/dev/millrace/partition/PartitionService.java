package dev.millrace.partition;

import static dev.millrace.partition.PartitionRequest.ANY_EPOCH;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.log.LogStore;
import dev.millrace.metadata.LogSummary;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.Appended;
import dev.millrace.partition.PartitionRequest.Chunk;
import dev.millrace.partition.PartitionRequest.DeleteRecords;
import dev.millrace.partition.PartitionRequest.EndWatch;
import dev.millrace.partition.PartitionRequest.FindEpochEnd;
import dev.millrace.partition.PartitionRequest.FindKeyedWrite;
import dev.millrace.partition.PartitionRequest.FindOffset;
import dev.millrace.partition.PartitionRequest.Inspect;
import dev.millrace.partition.PartitionRequest.ListProducers;
import dev.millrace.partition.PartitionRequest.MeasureDisk;
import dev.millrace.partition.PartitionRequest.MeasureLog;
import dev.millrace.partition.PartitionRequest.Read;
import dev.millrace.partition.PartitionRequest.Secure;
import dev.millrace.partition.PartitionRequest.Watch;
import dev.millrace.partition.PartitionRequest.WriteMarker;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;

/** Owns one event loop's share of the node's replicas, and answers for them on the bus. */
public final class PartitionService {
  private static final long REOPEN_MS = 5000;

  /**
   * What all of a node's partition verticles are given. The node is registered under {@code run}.
   */
  public record Shared(
      UUID run,
      Owners owners,
      MetadataView view,
      TopicFolders folders,
      DiskReserve reserve,
      PartitionMeters meters,
      int maxOpenFiles,
      long producerLifetimeMs) {}

  private final Loop loop;
  private final Shared shared;
  private final Courier courier;
  private final Partitions partitions;
  private final Watches watches;
  private final Feeds feeds;
  private final Upkeep upkeep;

  public PartitionService(Loop loop, Address address, Shared shared) {
    this.loop = loop;
    this.shared = shared;
    courier = new Courier(loop, address);
    var around = new Surroundings(loop, courier, shared);
    int verticles = shared.owners().local().size();
    int maxOpenFiles = Math.max(1, shared.maxOpenFiles() / verticles);
    var store = new LogStore(shared.folders().disk(), maxOpenFiles, loop.diskWorkers());
    partitions =
        new Partitions(
            id -> shared.owners().of(id).equals(address), shared.folders(), store, around);
    upkeep = new Upkeep(partitions, around, verticles, shared.producerLifetimeMs());
    watches = new Watches(loop, partitions, shared.meters());
    feeds = new Feeds(loop, shared.view(), partitions);
  }

  /** Completes once every log has been recovered. */
  public Future<Void> start() {
    serveClients();
    serveNodes();
    shared.view().watch(loop, partitions::follow);
    loop.every(Upkeep.PERIOD_MS, upkeep::run);
    loop.every(Replicate.MAX_WAIT_MS, feeds::upkeep);
    loop.every(REOPEN_MS, partitions::reopenFailed);
    return courier.open().compose(unused -> partitions.openAll());
  }

  /** Completes with whether every log was flushed. */
  public Future<Boolean> stop() {
    return partitions.closeAll();
  }

  private void serveClients() {
    courier.serve(Append.class, this::append);
    courier.serve(
        WriteMarker.class,
        request -> led(request.partition(), request.leaderEpoch(), at -> at.mark(request)));
    courier.serve(Secure.class, request -> led(request.partition(), ANY_EPOCH, Leader::secure));
    courier.serve(Read.class, this::read);
    courier.serve(Watch.class, watches::begin);
    courier.serve(EndWatch.class, watches::end);
    courier.serve(
        FindOffset.class,
        request ->
            led(request.partition(), request.leaderEpoch(), at -> Lookups.find(at, request)));
    courier.serve(
        FindEpochEnd.class,
        request ->
            led(
                request.partition(),
                request.leaderEpoch(),
                at -> Lookups.epochEnd(at, request.epoch())));
    courier.serve(
        DeleteRecords.class,
        request -> led(request.partition(), ANY_EPOCH, at -> delete(at, request)));
    courier.serve(Inspect.class, request -> led(request.partition(), ANY_EPOCH, Lookups::status));
    courier.serve(
        ListProducers.class, request -> look(request.partition(), at -> at.producers().describe()));
    courier.serve(
        MeasureLog.class, request -> look(request.partition(), at -> at.log().sizeBytes()));
    courier.serve(MeasureDisk.class, request -> loop.diskWorkers().run(shared.reserve()::measure));
    courier.serve(FindKeyedWrite.class, this::findKeyedWrite);
  }

  private void serveNodes() {
    courier.serve(Replicate.class, feeds::onRequest);
    courier.serve(
        LogSummary.Ask.class,
        request -> look(request.partition(), at -> at.summarize(request.leaderEpoch())));
  }

  private Future<Appended> append(Append request) {
    // Once the leader has the batch, its answer is wrapped, so a failure here means it has not.
    Future<Future<Appended>> handedOver =
        partitions.whenOpen(
            request.partition(),
            partition ->
                Future.succeededFuture(
                    partition.requireLeading(request.leaderEpoch()).append(request)));
    return handedOver.succeeded()
        ? handedOver.result()
        : handedOver.onFailure(refused -> request.batch().release()).compose(Function.identity());
  }

  private Future<Chunk> read(Read request) {
    return led(
            request.partition(), request.leaderEpoch(), at -> Lookups.read(at.partition(), request))
        .onSuccess(chunk -> shared.meters().read(request, chunk));
  }

  private static Future<Long> delete(Leader leader, DeleteRecords request) {
    TopicSettings settings = leader.partition().topic().settings();
    if (settings.compacts() && !settings.deletes()) {
      throw new Refusal(
          ErrorCode.POLICY_VIOLATION,
          "Records of "
              + leader.partition()
              + " cannot be deleted unless its cleanup.policy includes delete");
    }
    Lookups.requireSettled(leader);
    long end = leader.partition().bounds().highWatermark();
    long before = Objects.requireNonNullElse(request.beforeOffset(), end);
    if (before < 0 || before > end) {
      throw Lookups.outOfRange(leader.partition(), before);
    }
    return leader.deleteBefore(before);
  }

  private Future<List<KeyedWrite>> findKeyedWrite(FindKeyedWrite request) {
    List<PartitionId> ids =
        request.partitions().stream()
            .map(index -> new PartitionId(request.topicId(), index))
            .toList();
    return partitions
        .whenSettled(ids.stream())
        .transform(unused -> Future.succeededFuture(keyedWrites(ids, request.producerId())));
  }

  private List<KeyedWrite> keyedWrites(List<PartitionId> ids, long producerId) {
    List<KeyedWrite> found = new ArrayList<>();
    for (PartitionId id : ids) {
      Producer producer =
          partitions.leading(id, ANY_EPOCH).partition().producers().find(producerId);
      if (producer != null) {
        found.add(new KeyedWrite(producer.epoch(), producer.last().baseSequence()));
      }
    }
    return found;
  }

  /** For what any replica can answer. */
  private <R> Future<R> look(PartitionId id, Function<Partition, R> question) {
    return partitions.whenOpen(id, partition -> Future.succeededFuture(question.apply(partition)));
  }

  private <R> Future<R> led(PartitionId id, int epoch, Function<Leader, Future<R>> action) {
    return partitions
        .whenOpen(id, partition -> action.apply(partition.requireLeading(epoch)))
        .recover(failure -> explain(id, failure));
  }

  private <R> Future<R> explain(PartitionId id, Throwable failure) {
    if (!(failure instanceof IOException)) {
      return Future.failedFuture(failure);
    }
    // The files of a topic that was deleted meanwhile are gone for a better reason.
    shared.view().current().require(id.topicId());
    return Future.failedFuture(
        new Refusal(ErrorCode.KAFKA_STORAGE_ERROR, "The disk failed: " + failure.getMessage()));
  }
}
