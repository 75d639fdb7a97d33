package dev.millrace.simulation.cluster;

import dev.millrace.bus.Address;
import dev.millrace.bus.Envelope;
import dev.millrace.bus.Request;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.TransactionVerification;
import dev.millrace.partition.api.PartitionRequest.WriteTxnMarker;
import dev.millrace.record.TransactionMarker;
import java.util.function.UnaryOperator;

/** Breaks a rule of the protocol from outside, to show that the simulation notices. */
public interface PlantedBug {
  Envelope alter(Address to, Envelope envelope);

  default Request<?> alterLate(Request<?> request) {
    return request;
  }

  /** Late markers do not say which decision they carry out, as Kafka's do not. */
  static PlantedBug hidingDecisions() {
    return ofLate(
        request -> {
          if (!(request instanceof WriteTxnMarker original)) {
            return request;
          }
          TransactionMarker real = original.marker();
          var bare =
              new TransactionMarker(
                  real.producerId(),
                  real.producerEpoch(),
                  real.isCommit(),
                  real.coordinatorEpoch(),
                  TransactionMarker.NO_DECISION_POSITION);
          return new WriteTxnMarker(
              original.partition(), original.leaderEpoch(), bare, original.timeoutMs());
        });
  }

  /** Late writes seem to have been verified after their transaction was decided. */
  static PlantedBug renewingVerifications() {
    return ofLate(
        request ->
            request instanceof Append late
                ? new Append(
                    late.partition(),
                    late.leaderEpoch(),
                    late.batch(),
                    true,
                    late.timeoutMs(),
                    new TransactionVerification(Long.MAX_VALUE, false))
                : request);
  }

  private static PlantedBug ofLate(UnaryOperator<Request<?>> forgery) {
    return new PlantedBug() {
      @Override
      public Envelope alter(Address to, Envelope envelope) {
        return envelope;
      }

      @Override
      public Request<?> alterLate(Request<?> request) {
        return forgery.apply(request);
      }
    };
  }
}
