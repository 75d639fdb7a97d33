package dev.millrace.simulation.workload;

import dev.millrace.broker.produce.TransactionalProducer;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.record.RecordContents;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedFrontEnd;
import dev.millrace.simulation.workload.PublishedRecords.PublishedRecord;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Commits and aborts transactions through a broker's {@link TransactionalProducer}, as a pipe does.
 */
final class TransactionalPublisher extends ConnectedClient {
  private static final int TRANSACTION_TIMEOUT_MS = 3000;

  private TransactionalProducer producer;
  private boolean isBusy;

  /** The offsets of the open transaction's records. Empty between transactions. */
  private Map<PublishedRecord, Future<AppendResult>> writes = Map.of();

  TransactionalPublisher(SimulatedCluster cluster, PublishedRecords published, String name) {
    super(cluster, published, name);
  }

  @Override
  void onConnected(SimulatedFrontEnd frontEnd) {
    isBusy = true;
    writes = Map.of();
    frontEnd.whenDone(
        frontEnd
            .broker()
            .openTransactionalProducer(Principal.ANONYMOUS, name, TRANSACTION_TIMEOUT_MS),
        opened -> {
          producer = opened;
          isBusy = false;
        },
        error -> disconnect(error.code().name()));
  }

  @Override
  void act(SimulatedFrontEnd frontEnd) {
    if (isBusy) {
      return;
    }
    if (writes.isEmpty()) {
      begin(frontEnd);
    } else {
      end(frontEnd, cluster.random.percent(60));
    }
  }

  private void begin(SimulatedFrontEnd frontEnd) {
    writes = new LinkedHashMap<>();
    for (PublishedRecord record : published.createTransaction()) {
      var message = new RecordContents(frontEnd.loop().nowMs(), null, record.value(), List.of());
      writes.put(record, producer.write(published.topic, record.partition, List.of(message)));
    }
  }

  private void end(SimulatedFrontEnd frontEnd, boolean commits) {
    isBusy = true;
    writes.keySet().forEach(record -> record.mayBeVisible = commits);
    frontEnd.whenDone(
        commits ? producer.commit() : producer.abort(),
        unused -> {
          if (commits) {
            writes.forEach(
                (record, write) ->
                    published.onAcknowledged(
                        record, record.partition, write.result().baseOffset()));
          }
          log((commits ? "has committed " : "has aborted ") + writes.keySet());
          writes = Map.of();
          isBusy = false;
        },
        error -> disconnect(error.code().name()));
  }
}
