package dev.millrace.simulation;

import dev.millrace.bus.Address;
import dev.millrace.bus.Envelope;
import dev.millrace.bus.Envelope.Answer;
import dev.millrace.bus.Envelope.Letter;
import dev.millrace.bus.Envelope.Question;
import dev.millrace.bus.Request;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.Voucher;
import dev.millrace.partition.PartitionRequest.WriteMarker;
import dev.millrace.partition.Replicate;
import dev.millrace.partition.Replicate.Cargo;
import dev.millrace.partition.Replicate.Shipment;
import dev.millrace.partition.Replicate.Tail;
import dev.millrace.record.Marker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Breaks a rule of the protocol from outside, to show that the simulation notices. */
interface Tampering {
  Envelope alter(Address to, Envelope envelope);

  default Request<?> alterLate(Request<?> request) {
    return request;
  }

  /** Late markers do not say which decision they carry out, as Kafka's do not. */
  static Tampering hidingDecisions() {
    return ofLate(
        request -> {
          if (!(request instanceof WriteMarker asked)) {
            return request;
          }
          Marker real = asked.marker();
          var bare =
              new Marker(
                  real.producerId(),
                  real.producerEpoch(),
                  real.commits(),
                  real.coordinatorEpoch(),
                  Marker.NO_DECISION);
          return new WriteMarker(asked.partition(), asked.leaderEpoch(), bare, asked.timeoutMs());
        });
  }

  /** Late writes seem to have been vouched for after their transaction was decided. */
  static Tampering renewingVouchers() {
    return ofLate(
        request ->
            request instanceof Append late
                ? new Append(
                    late.partition(),
                    late.leaderEpoch(),
                    late.batch(),
                    true,
                    late.timeoutMs(),
                    new Voucher(Long.MAX_VALUE, false))
                : request);
  }

  /**
   * Followers seem to have compacted everything, so tombstones and markers do not wait for them.
   */
  static Tampering overstatingCompaction() {
    return new OfTails(
        (leader, tail) ->
            new Tail(
                tail.partition(),
                tail.leaderEpoch(),
                tail.placementVersion(),
                tail.startOffset(),
                tail.endOffset(),
                tail.lastEpoch(),
                new Replicate.Compacting(Long.MAX_VALUE, tail.compacting().limits())));
  }

  private static Tampering ofLate(UnaryOperator<Request<?>> forgery) {
    return new Tampering() {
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
  static Tampering hidingEpochs() {
    return new OfTails((leader, tail) -> withEnd(tail, tail.endOffset(), Replicate.NO_EPOCH));
  }

  /** Now and then a follower seems to have all that its leader has, which lifts the watermark. */
  static Tampering overstatingProgress(Cluster cluster) {
    return new OfTails(
        (leader, tail) -> {
          StoredLog log = cluster.stored(leader, tail.partition());
          return log.endOffset() > tail.endOffset() && cluster.dice.percent(5)
              ? withEnd(tail, log.endOffset(), Replicate.NO_EPOCH)
              : tail;
        });
  }

  private static Tail withEnd(Tail tail, long endOffset, int lastEpoch) {
    return new Tail(
        tail.partition(),
        tail.leaderEpoch(),
        tail.placementVersion(),
        tail.startOffset(),
        endOffset,
        lastEpoch,
        tail.compacting());
  }

  /** Forges the tails in requests, and puts the true ones back in the answers. */
  final class OfTails implements Tampering {
    private interface Forgery {
      Tail of(int leader, Tail tail);
    }

    private record Forged(Address follower, Tail tail) {}

    private final Forgery forgery;
    private final Map<Forged, Tail> originals = new HashMap<>();

    private OfTails(Forgery forgery) {
      this.forgery = forgery;
    }

    @Override
    public Envelope alter(Address to, Envelope envelope) {
      List<Letter> letters = envelope.letters().stream().map(each -> alter(to, each)).toList();
      return new Envelope(envelope.from(), envelope.lane(), letters);
    }

    private Letter alter(Address to, Letter letter) {
      if (letter instanceof Question question && question.request() instanceof Replicate asked) {
        List<Tail> tails = new ArrayList<>();
        for (Tail tail : asked.tails()) {
          Tail forged = forgery.of(to.node(), tail);
          originals.put(new Forged(asked.follower(), forged), tail);
          tails.add(forged);
        }
        return new Question(
            letter.id(),
            new Replicate(asked.follower(), asked.run(), asked.session(), asked.sequence(), tails));
      }
      if (letter instanceof Answer answer && answer.value() instanceof List<?> shipments) {
        return new Answer(
            letter.id(),
            answer.requestType(),
            shipments.stream().map(each -> restore(to, (Shipment) each)).toList());
      }
      return letter;
    }

    private Shipment restore(Address follower, Shipment shipment) {
      Tail original = originals.get(new Forged(follower, shipment.to()));
      boolean fits = original.endOffset() == shipment.to().endOffset();
      return new Shipment(
          original, fits ? shipment.cargo() : new Cargo.Refused(ErrorCode.NOT_LEADER_OR_FOLLOWER));
    }
  }
}
