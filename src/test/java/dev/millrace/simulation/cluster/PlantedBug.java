package dev.millrace.simulation.cluster;

import dev.millrace.bus.Address;
import dev.millrace.bus.Envelope;
import dev.millrace.bus.Envelope.Call;
import dev.millrace.bus.Envelope.Message;
import dev.millrace.bus.Envelope.Response;
import dev.millrace.bus.Request;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.TransactionVerification;
import dev.millrace.partition.api.PartitionRequest.WriteTxnMarker;
import dev.millrace.partition.api.ReplicaFetchRequest;
import dev.millrace.partition.api.ReplicaFetchRequest.FetchResult;
import dev.millrace.partition.api.ReplicaFetchRequest.FollowerPosition;
import dev.millrace.partition.api.ReplicaFetchRequest.PartitionResponse;
import dev.millrace.record.TransactionMarker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
          if (!(request instanceof WriteTxnMarker asked)) {
            return request;
          }
          TransactionMarker real = asked.marker();
          var bare =
              new TransactionMarker(
                  real.producerId(),
                  real.producerEpoch(),
                  real.isCommit(),
                  real.coordinatorEpoch(),
                  TransactionMarker.NO_DECISION);
          return new WriteTxnMarker(
              asked.partition(), asked.leaderEpoch(), bare, asked.timeoutMs());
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

  /**
   * Followers seem to have compacted everything, so tombstones and markers do not wait for them.
   */
  static PlantedBug overstatingCompaction() {
    return new InReplicaFetches(
        (leader, tail) ->
            new FollowerPosition(
                tail.partition(),
                tail.leaderEpoch(),
                tail.partitionEpoch(),
                tail.logStartOffset(),
                tail.logEndOffset(),
                tail.lastEpoch(),
                new ReplicaFetchRequest.CompactionProgress(
                    Long.MAX_VALUE, tail.compaction().limits())));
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

  /** Leaders are not told their followers' epochs, and so compare logs by length alone. */
  static PlantedBug hidingEpochs() {
    return new InReplicaFetches(
        (leader, tail) -> withEnd(tail, tail.logEndOffset(), ReplicaFetchRequest.NO_EPOCH));
  }

  /** Now and then a follower seems to have all that its leader has, which lifts the watermark. */
  static PlantedBug overstatingProgress(SimulatedCluster cluster) {
    return new InReplicaFetches(
        (leader, tail) -> {
          StoredLog log = cluster.stored(leader, tail.partition());
          return log.endOffset() > tail.logEndOffset() && cluster.random.percent(5)
              ? withEnd(tail, log.endOffset(), ReplicaFetchRequest.NO_EPOCH)
              : tail;
        });
  }

  private static FollowerPosition withEnd(FollowerPosition tail, long endOffset, int lastEpoch) {
    return new FollowerPosition(
        tail.partition(),
        tail.leaderEpoch(),
        tail.partitionEpoch(),
        tail.logStartOffset(),
        endOffset,
        lastEpoch,
        tail.compaction());
  }

  /**
   * Forges the followers' positions in replica fetch requests, and puts the true ones back in the
   * responses.
   */
  final class InReplicaFetches implements PlantedBug {
    private interface Forgery {
      FollowerPosition of(int leader, FollowerPosition tail);
    }

    private record Forged(Address follower, FollowerPosition tail) {}

    private final Forgery forgery;
    private final Map<Forged, FollowerPosition> originals = new HashMap<>();

    private InReplicaFetches(Forgery forgery) {
      this.forgery = forgery;
    }

    @Override
    public Envelope alter(Address to, Envelope envelope) {
      List<Message> letters = envelope.messages().stream().map(each -> alter(to, each)).toList();
      return new Envelope(envelope.from(), envelope.transport(), letters);
    }

    private Message alter(Address to, Message letter) {
      if (letter instanceof Call question
          && question.request() instanceof ReplicaFetchRequest asked) {
        List<FollowerPosition> tails = new ArrayList<>();
        for (FollowerPosition tail : asked.positions()) {
          FollowerPosition forged = forgery.of(to.node(), tail);
          originals.put(new Forged(asked.follower(), forged), tail);
          tails.add(forged);
        }
        return new Call(
            letter.correlationId(),
            new ReplicaFetchRequest(
                asked.follower(), asked.incarnation(), asked.session(), asked.sequence(), tails));
      }
      if (letter instanceof Response response && response.value() instanceof List<?> shipments) {
        return new Response(
            letter.correlationId(),
            response.requestType(),
            shipments.stream().map(each -> restore(to, (PartitionResponse) each)).toList());
      }
      return letter;
    }

    private PartitionResponse restore(Address follower, PartitionResponse shipment) {
      FollowerPosition original = originals.get(new Forged(follower, shipment.position()));
      boolean fits = original.logEndOffset() == shipment.position().logEndOffset();
      return new PartitionResponse(
          original,
          fits ? shipment.result() : new FetchResult.Failed(ErrorCode.NOT_LEADER_OR_FOLLOWER));
    }
  }
}
