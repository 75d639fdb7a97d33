package dev.millrace.simulation.workload;

import dev.millrace.broker.produce.PartitionOffset;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.record.ProduceRecord;
import dev.millrace.simulation.cluster.Coverage;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedFrontEnd;
import dev.millrace.simulation.workload.PublishedRecords.PublishedRecord;
import java.util.List;

/**
 * An HTTP client that publishes through any node. It repeats a request that has an idempotency key
 * until it is acknowledged, though earlier attempts may still be under way, and gives up on others.
 */
final class Publisher {
  private static final int TIMEOUT_MS = 1500;

  /** {@code idempotencyKey} may be null. */
  private record Publish(List<PublishedRecord> records, String idempotencyKey) {}

  private final SimulatedCluster cluster;
  private final PublishedRecords published;
  private final String name;
  private Publish unacknowledged;
  private long dueMs;
  private int acknowledged;

  Publisher(SimulatedCluster cluster, PublishedRecords published, String name) {
    this.cluster = cluster;
    this.published = published;
    this.name = name;
  }

  int acknowledged() {
    return acknowledged;
  }

  void step() {
    if (cluster.scheduler.nowMs() >= dueMs) {
      cluster.anyFrontEnd().ifPresent(this::send);
    }
  }

  private void send(SimulatedFrontEnd frontEnd) {
    if (unacknowledged == null || unacknowledged.idempotencyKey() == null) {
      List<PublishedRecord> records = published.create();
      unacknowledged =
          new Publish(records, cluster.random.percent(60) ? "key-" + records.get(0).number : null);
    }
    Publish publish = unacknowledged;
    boolean isStored = publish.records().stream().anyMatch(PublishedRecord::hasOffset);
    List<ProduceRecord> records =
        publish.records().stream()
            .map(
                record ->
                    new ProduceRecord(record.partition, null, null, record.value(), List.of()))
            .toList();
    dueMs = cluster.scheduler.nowMs() + TIMEOUT_MS;
    frontEnd.execute(
        () ->
            frontEnd.whenDone(
                frontEnd
                    .broker()
                    .publisher()
                    .publish(
                        Principal.ANONYMOUS,
                        published.topic.name(),
                        records,
                        publish.idempotencyKey())
                    .stored(),
                offsets -> onAcknowledged(publish, offsets, isStored),
                error -> onError(publish, error)));
  }

  private void onAcknowledged(Publish publish, List<PartitionOffset> offsets, boolean wasStored) {
    for (int i = 0; i < offsets.size(); i++) {
      published.onAcknowledged(
          publish.records().get(i), offsets.get(i).partition(), offsets.get(i).offset());
    }
    cluster.trace.log(name + " has published " + publish.records());
    if (wasStored) {
      cluster.trace.cover(Coverage.REPEATED_PUBLISH_RECOGNIZED);
    }
    if (publish.equals(unacknowledged)) {
      dueMs = 0;
      // Otherwise the response is lost on its way.
      if (cluster.random.percent(95)) {
        unacknowledged = null;
        acknowledged++;
      }
    }
  }

  private void onError(Publish publish, BrokerException error) {
    cluster.trace.log(name + " gets " + error.code() + " for " + publish.records());
    Invariant.NOTHING_UNEXPECTED.require(
        error.code().isRetriable() || error.code() == ErrorCode.KAFKA_STORAGE_ERROR,
        () -> name + " gets " + error.code() + ": " + error.getMessage());
    if (publish.equals(unacknowledged)) {
      dueMs = 0;
    }
  }
}
