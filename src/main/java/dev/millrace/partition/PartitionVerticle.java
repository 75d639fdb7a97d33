package dev.millrace.partition;

import static dev.millrace.partition.PartitionRequest.ANY_EPOCH;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.bus.WorkerPools;
import dev.millrace.log.LogStore;
import dev.millrace.metadata.MetadataView;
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
import dev.millrace.partition.PartitionRequest.Read;
import dev.millrace.partition.PartitionRequest.Status;
import dev.millrace.partition.PartitionRequest.Watch;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/** Owns one event loop's share of the node's partitions, and answers for them on the bus. */
@SuppressWarnings("NullAway.Init") // The fields need the context, which comes with start().
public final class PartitionVerticle extends VerticleBase {
  private static final long UPKEEP_MS = 1000;
  private static final long REOPEN_MS = 5000;

  /** What all of a node's partition verticles are given. */
  public record Shared(
      Owners owners,
      MetadataView view,
      TopicFolders folders,
      DiskReserve reserve,
      WorkerPools pools,
      PartitionMeters meters,
      int maxOpenFiles,
      long producerLifetimeMs) {}

  private final Address address;
  private final Shared shared;
  private Surroundings around;
  private Partitions partitions;

  public PartitionVerticle(Address address, Shared shared) {
    this.address = address;
    this.shared = shared;
  }

  @Override
  public Future<?> start() {
    var loop = new Loop(context, shared.pools());
    int verticles = shared.owners().all().size();
    int maxOpenFiles = Math.max(1, shared.maxOpenFiles() / verticles);
    around = new Surroundings(loop, shared.reserve(), shared.meters(), verticles);
    partitions =
        new Partitions(
            shared.view(),
            id -> shared.owners().of(id).equals(address),
            shared.folders(),
            new LogStore(shared.folders().disk(), maxOpenFiles, loop.diskWorkers()),
            around);
    var courier = new Courier(loop, address);
    serve(courier, new Watches(loop, partitions));
    shared.view().watch(loop, partitions::follow);
    loop.every(UPKEEP_MS, this::upkeep);
    loop.every(REOPEN_MS, partitions::reopenFailed);
    return partitions.openAll().compose(unused -> courier.open());
  }

  @Override
  public Future<?> stop() {
    return partitions.closeAll();
  }

  private void serve(Courier courier, Watches watches) {
    courier.serve(Append.class, this::append);
    courier.serve(Read.class, this::read);
    courier.serve(Watch.class, watches::begin);
    courier.serve(
        EndWatch.class,
        request -> {
          watches.end(request.id());
          return Future.succeededFuture();
        });
    courier.serve(
        FindOffset.class,
        request -> on(request.partition(), request.leaderEpoch(), p -> Lookups.find(p, request)));
    courier.serve(
        FindEpochEnd.class,
        request ->
            on(
                request.partition(),
                request.leaderEpoch(),
                p -> Lookups.epochEnd(p, request.epoch())));
    courier.serve(
        DeleteRecords.class,
        request -> on(request.partition(), ANY_EPOCH, p -> deleteRecords(p, request)));
    courier.serve(
        Inspect.class,
        request -> look(request.partition(), p -> new Status(p.bounds(), p.log().sizeBytes())));
    courier.serve(
        ListProducers.class, request -> look(request.partition(), p -> p.producers().describe()));
    courier.serve(
        MeasureDisk.class, request -> around.loop().diskWorkers().run(shared.reserve()::measure));
    courier.serve(FindKeyedWrite.class, this::findKeyedWrite);
  }

  private Future<Appended> append(Append request) {
    // Once the partition has the batch, its answer is wrapped, so a failure here means it has not.
    Future<Future<Appended>> handedOver =
        partitions.whenLeading(
            request.partition(),
            request.leaderEpoch(),
            partition -> Future.succeededFuture(partition.append(request)));
    return handedOver.succeeded()
        ? handedOver.result()
        : handedOver.onFailure(refused -> request.batch().release()).compose(Function.identity());
  }

  private Future<Chunk> read(Read request) {
    return on(request.partition(), request.leaderEpoch(), p -> Lookups.read(p, request))
        .onSuccess(chunk -> shared.meters().read(chunk.payload().size()));
  }

  private static Future<Long> deleteRecords(Partition partition, DeleteRecords request) {
    long end = partition.bounds().highWatermark();
    long before = Objects.requireNonNullElse(request.beforeOffset(), end);
    if (before < 0 || before > end) {
      throw Lookups.outOfRange(partition, before);
    }
    return partition.log().deleteBefore(before).map(unused -> partition.log().startOffset());
  }

  private Future<List<KeyedWrite>> findKeyedWrite(FindKeyedWrite request) {
    List<PartitionId> mine = partitions.mine(shared.view().current().require(request.topicId()));
    return partitions
        .whenSettled(mine.stream())
        .transform(unused -> Future.succeededFuture(keyedWrites(mine, request.producerId())));
  }

  private List<KeyedWrite> keyedWrites(List<PartitionId> ids, long producerId) {
    List<KeyedWrite> found = new ArrayList<>();
    for (PartitionId id : ids) {
      Producer producer = partitions.leading(id, ANY_EPOCH).producers().find(producerId);
      if (producer != null) {
        found.add(new KeyedWrite(producer.epoch(), producer.last().baseSequence()));
      }
    }
    return found;
  }

  private <R> Future<R> look(PartitionId id, Function<Partition, R> question) {
    return on(id, ANY_EPOCH, partition -> Future.succeededFuture(question.apply(partition)));
  }

  private <R> Future<R> on(PartitionId id, int epoch, Function<Partition, Future<R>> action) {
    return partitions.whenLeading(id, epoch, action).recover(failure -> explain(id, failure));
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

  private void upkeep() {
    long nowMs = around.loop().nowMs();
    long[] keys = {0};
    partitions.forEachOpen(
        partition -> {
          partition.upkeep(nowMs, shared.producerLifetimeMs());
          keys[0] += partition.producers().keyCount();
        });
    around.recountKeys(keys[0]);
  }
}
