package dev.millrace.simulation;

import dev.millrace.bus.Address;
import dev.millrace.bus.Envelope;
import dev.millrace.bus.Envelope.Answer;
import dev.millrace.bus.Envelope.Letter;
import dev.millrace.bus.Envelope.Question;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.Replicate;
import dev.millrace.partition.Replicate.Cargo;
import dev.millrace.partition.Replicate.Shipment;
import dev.millrace.partition.Replicate.Tail;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Breaks a rule of the protocol from outside, to show that the simulation notices. */
interface Tampering {
  Envelope alter(Address to, Envelope envelope);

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
