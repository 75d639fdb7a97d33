package dev.millrace.simulation.cluster;

import dev.millrace.bus.Address;
import dev.millrace.bus.Envelope;
import dev.millrace.bus.Envelope.Call;
import dev.millrace.bus.Envelope.Message;
import dev.millrace.bus.Envelope.Response;
import dev.millrace.bus.Request;
import dev.millrace.bus.WireFormat;
import dev.millrace.metadata.ReplicaLogInfo;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.MemoryPayload;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.WriteTxnMarker;
import dev.millrace.partition.api.ReplicaFetchResponse.FetchResult.Records;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Carries messages between nodes, or loses, delays and duplicates them. Each direction can be cut.
 */
public final class SimulatedNetwork {
  /** In percent. */
  public record Conditions(int lost, int late, int repeated) {
    public static final Conditions HEALTHY = new Conditions(0, 0, 0);
  }

  private record Direction(int from, int to) {}

  private final SimulatedCluster cluster;
  private final Map<Direction, Long> cutSinceMs = new HashMap<>();
  private final Map<Direction, Long> lastArrivalMs = new HashMap<>();
  private final FetchObserver fetches;
  private Conditions conditions = Conditions.HEALTHY;
  private boolean encodes;
  private PlantedBug bug = (to, envelope) -> envelope;

  SimulatedNetwork(SimulatedCluster cluster) {
    this.cluster = cluster;
    fetches = new FetchObserver(cluster.trace);
  }

  public void setConditions(Conditions changed) {
    conditions = changed;
  }

  public void useWireFormat() {
    encodes = true;
  }

  public void plant(PlantedBug how) {
    bug = how;
  }

  public void cut(int from, int to) {
    cutSinceMs.putIfAbsent(new Direction(from, to), cluster.scheduler.nowMs());
  }

  public void heal() {
    cutSinceMs.clear();
  }

  boolean canSend(int from, int to) {
    return cutSinceMs.isEmpty() || !cutSinceMs.containsKey(new Direction(from, to));
  }

  boolean areConnected(int one, int other) {
    return canSend(one, other) && canSend(other, one);
  }

  public boolean hasBeenCutSince(int from, int to, long timeMs) {
    return cutSinceMs.getOrDefault(new Direction(from, to), Long.MAX_VALUE) < timeMs;
  }

  public void send(Address to, Envelope original) {
    Envelope sent = withRecordsInMemory(original);
    var direction = new Direction(original.from().node(), to.node());
    SeededRandom random = cluster.random;
    if (sent == null
        || !canSend(direction.from(), direction.to())
        || random.percent(conditions.lost())) {
      return;
    }
    Envelope altered = bug.alter(to, sent);
    altered.messages().forEach(message -> observe(to, message));
    byte[] encoded = encodes ? encode(to, altered) : null;
    int copies = random.percent(conditions.repeated()) ? 2 : 1;
    for (int copy = 0; copy < copies; copy++) {
      // Each copy gets buffers of its own, for its receiver to change and release.
      Envelope envelope = encodes ? decode(encoded.clone()) : altered;
      cluster.scheduler.after(
          copy > 0 || random.percent(conditions.late())
              ? random.between(1, random.pick(List.of(50, 500, 6000)))
              : delayInOrder(direction),
          () -> cluster.machine(to.node()).loop().receive(to, envelope));
    }
  }

  /** A message that is not late overtakes no other, as on a connection. */
  private long delayInOrder(Direction direction) {
    long nowMs = cluster.scheduler.nowMs();
    return lastArrivalMs.merge(direction, nowMs + cluster.random.between(1, 2), Math::max) - nowMs;
  }

  /**
   * Reads the records for followers from their files, as the peer link does, into buffers that can
   * be lost or delivered twice. Null if a file cannot be read.
   */
  private static Envelope withRecordsInMemory(Envelope envelope) {
    try {
      return PlantedReplicationBugs.inResults(
              (response, result) -> result instanceof Records records ? inMemory(records) : result)
          .alter(envelope.from(), envelope);
    } catch (UncheckedIOException halted) {
      return null;
    }
  }

  private static Records inMemory(Records records) {
    try {
      ByteBuf bytes =
          Unpooled.unreleasableBuffer(Unpooled.wrappedBuffer(new byte[records.batches().size()]));
      records.batches().copyUncheckedTo(bytes.clear());
      return PlantedReplicationBugs.withBatches(
          records, records.fromOffset(), new MemoryPayload(bytes));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      records.batches().release();
    }
  }

  /**
   * Sends the request late, as if it had been stuck on its connection, which ends with the process.
   */
  public void sendLate(LeaderRoute route, Request<?> request) {
    SimulatedLoop loop = route.leader().loop();
    cluster.scheduler.after(
        cluster.random.between(1, cluster.random.pick(List.of(100, 1000, 5000))),
        () -> {
          if (route.leader().loop() == loop) {
            route.call(
                bug.alterLate(request),
                response ->
                    coverIf(request instanceof WriteTxnMarker, Coverage.LATE_MARKER_ANSWERED),
                code ->
                    coverIf(
                        request instanceof Append && code == ErrorCode.INVALID_TXN_STATE,
                        Coverage.LATE_WRITE_REFUSED));
          }
        });
  }

  private static byte[] encode(Address to, Envelope envelope) {
    try {
      return WireFormat.encode(to.verticle(), envelope).toByteArray();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Envelope decode(byte[] encoded) {
    try {
      return WireFormat.decode(Unpooled.wrappedBuffer(encoded));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void coverIf(boolean didHappen, Coverage point) {
    if (didHappen) {
      cluster.trace.cover(point);
    }
  }

  private void observe(Address to, Message message) {
    if (message instanceof Call call
        && call.request() instanceof WriteTxnMarker marker
        && cluster.random.percent(25)) {
      sendLate(new LeaderRoute(cluster.machine(to.node()), marker.leaderEpoch(), to), marker);
    }
    if (message instanceof Call call) {
      fetches.observe(call.request());
    }
    coverIf(
        message instanceof Response response && response.value() instanceof ReplicaLogInfo,
        Coverage.LOGS_COMPARED);
  }
}
