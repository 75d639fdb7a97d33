package dev.millrace.simulation;

import dev.millrace.bus.Address;
import dev.millrace.bus.Envelope;
import dev.millrace.bus.Envelope.Answer;
import dev.millrace.bus.Envelope.Letter;
import dev.millrace.bus.Envelope.Question;
import dev.millrace.bus.Request;
import dev.millrace.bus.WireFormat;
import dev.millrace.metadata.LogSummary;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.WriteMarker;
import dev.millrace.partition.Replicate.Cargo;
import dev.millrace.partition.Replicate.Shipment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Carries mail between nodes, or loses, delays and repeats it. Each direction can be cut. */
final class Network {
  /** In percent. */
  record Weather(int lost, int late, int repeated) {
    static final Weather FAIR = new Weather(0, 0, 0);
  }

  private record Way(int from, int to) {}

  private final Cluster cluster;
  private final Map<Way, Long> cutSinceMs = new HashMap<>();
  private Weather weather = Weather.FAIR;
  private boolean encodes;
  private Tampering tampering = (to, envelope) -> envelope;

  Network(Cluster cluster) {
    this.cluster = cluster;
  }

  void setWeather(Weather changed) {
    weather = changed;
  }

  void useWireFormat() {
    encodes = true;
  }

  void tamper(Tampering how) {
    tampering = how;
  }

  void cut(int from, int to) {
    cutSinceMs.putIfAbsent(new Way(from, to), cluster.agenda.nowMs());
  }

  void mend() {
    cutSinceMs.clear();
  }

  boolean carries(int from, int to) {
    return cutSinceMs.isEmpty() || !cutSinceMs.containsKey(new Way(from, to));
  }

  boolean joins(int one, int other) {
    return carries(one, other) && carries(other, one);
  }

  boolean hasBeenCutSince(int from, int to, long timeMs) {
    return cutSinceMs.getOrDefault(new Way(from, to), Long.MAX_VALUE) < timeMs;
  }

  void send(Address to, Envelope sent) {
    int from = sent.from().node();
    Dice dice = cluster.dice;
    if (!carries(from, to.node()) || dice.percent(weather.lost())) {
      return;
    }
    Envelope tampered = tampering.alter(to, sent);
    Envelope envelope =
        encodes ? WireFormat.decode(WireFormat.encode(new byte[0], tampered), 0) : tampered;
    envelope.letters().forEach(letter -> observe(to, letter));
    int copies = dice.percent(weather.repeated()) ? 2 : 1;
    for (int copy = 0; copy < copies; copy++) {
      int worstMs =
          copy > 0 || dice.percent(weather.late()) ? dice.pick(List.of(50, 500, 6000)) : 2;
      cluster.agenda.after(
          dice.between(1, worstMs), () -> cluster.machine(to.node()).run().receive(to, envelope));
    }
  }

  /** As if it had been stuck on its connection, which ends with the process. */
  void sendLate(Route route, Request<?> request) {
    Run run = route.leader().run();
    cluster.agenda.after(
        cluster.dice.between(1, cluster.dice.pick(List.of(100, 1000, 5000))),
        () -> {
          if (route.leader().run() == run) {
            route.ask(
                tampering.alterLate(request),
                answer -> saw(request instanceof WriteMarker, Sight.LATE_MARKER_ANSWERED),
                code ->
                    saw(
                        request instanceof Append && code == ErrorCode.INVALID_TXN_STATE,
                        Sight.LATE_WRITE_REFUSED));
          }
        });
  }

  private void saw(boolean didHappen, Sight sight) {
    if (didHappen) {
      cluster.trace.saw(sight);
    }
  }

  private void observe(Address to, Letter letter) {
    if (letter instanceof Question question
        && question.request() instanceof WriteMarker marker
        && cluster.dice.percent(25)) {
      sendLate(new Route(cluster.machine(to.node()), marker.leaderEpoch(), to), marker);
    }
    Object value = letter instanceof Answer answer ? answer.value() : null;
    if (value instanceof LogSummary) {
      cluster.trace.saw(Sight.LOGS_COMPARED);
    } else if (value instanceof List<?> shipments) {
      for (Object each : shipments) {
        if (each instanceof Shipment shipment && shipment.cargo() instanceof Cargo.Diverged) {
          cluster.trace.saw(Sight.TRUNCATION);
        }
      }
    }
  }
}
