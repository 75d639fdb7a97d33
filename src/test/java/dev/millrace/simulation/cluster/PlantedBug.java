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

  /**
   * Followers seem to have compacted everything, so tombstones and markers do not wait for them.
   */
  static PlantedBug overstatingCompaction() {
    return new InReplicaFetches(
        (leader, position) ->
            new FollowerPosition(
                position.partition(),
                position.leaderEpoch(),
                position.partitionEpoch(),
                position.logStartOffset(),
                position.logEndOffset(),
                position.lastEpoch(),
                new ReplicaFetchRequest.CompactionProgress(
                    Long.MAX_VALUE, position.compaction().limits())));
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
        (leader, position) ->
            withEnd(position, position.logEndOffset(), ReplicaFetchRequest.NO_EPOCH));
  }

  /** Now and then a follower seems to have all that its leader has, which lifts the watermark. */
  static PlantedBug overstatingProgress(SimulatedCluster cluster) {
    return new InReplicaFetches(
        (leader, position) -> {
          StoredLog log = cluster.stored(leader, position.partition());
          return log.endOffset() > position.logEndOffset() && cluster.random.percent(5)
              ? withEnd(position, log.endOffset(), ReplicaFetchRequest.NO_EPOCH)
              : position;
        });
  }

  private static FollowerPosition withEnd(
      FollowerPosition position, long endOffset, int lastEpoch) {
    return new FollowerPosition(
        position.partition(),
        position.leaderEpoch(),
        position.partitionEpoch(),
        position.logStartOffset(),
        endOffset,
        lastEpoch,
        position.compaction());
  }

  /**
   * Forges the followers' positions in replica fetch requests, and puts the true ones back in the
   * responses.
   */
  final class InReplicaFetches implements PlantedBug {
    private interface Forgery {
      FollowerPosition of(int leader, FollowerPosition position);
    }

    private record Forged(Address follower, FollowerPosition position) {}

    private final Forgery forgery;
    private final Map<Forged, FollowerPosition> originals = new HashMap<>();

    private InReplicaFetches(Forgery forgery) {
      this.forgery = forgery;
    }

    @Override
    public Envelope alter(Address to, Envelope envelope) {
      List<Message> messages = envelope.messages().stream().map(each -> alter(to, each)).toList();
      return new Envelope(envelope.from(), envelope.transport(), messages);
    }

    private Message alter(Address to, Message message) {
      if (message instanceof Call call && call.request() instanceof ReplicaFetchRequest original) {
        List<FollowerPosition> positions = new ArrayList<>();
        for (FollowerPosition position : original.positions()) {
          FollowerPosition forged = forgery.of(to.node(), position);
          originals.put(new Forged(original.follower(), forged), position);
          positions.add(forged);
        }
        return new Call(
            message.correlationId(),
            new ReplicaFetchRequest(
                original.follower(),
                original.incarnation(),
                original.session(),
                original.sequence(),
                positions));
      }
      if (message instanceof Response response
          && response.value() instanceof List<?> partitionResponses) {
        return new Response(
            message.correlationId(),
            response.requestType(),
            partitionResponses.stream()
                .map(each -> restore(to, (PartitionResponse) each))
                .toList());
      }
      return message;
    }

    private PartitionResponse restore(Address follower, PartitionResponse partitionResponse) {
      FollowerPosition real = originals.get(new Forged(follower, partitionResponse.position()));
      boolean fits = real.logEndOffset() == partitionResponse.position().logEndOffset();
      return new PartitionResponse(
          real,
          fits
              ? partitionResponse.result()
              : new FetchResult.Failed(ErrorCode.NOT_LEADER_OR_FOLLOWER));
    }
  }
}
