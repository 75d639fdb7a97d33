package dev.millrace.simulation.cluster;

import static dev.millrace.metadata.store.MetadataChangeCodec.decode;
import static dev.millrace.metadata.store.MetadataChangeCodec.encode;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.store.MetadataLog;
import dev.millrace.metadata.store.QuorumStatus;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;

/**
 * Stands in for Raft by what it promises: one sequence of entries, added to only by a leader that
 * reaches a majority. Nodes apply it late, a deposed leader takes a while to notice, and an entry
 * whose outcome was unknown may turn up long after.
 */
public final class SimulatedRaft {
  private static final long TICK_MS = 100;
  private static final long APPEND_TIMEOUT_MS = 1500;

  private final SimulatedCluster cluster;
  private final SeededRandom random;
  private final MetadataView committedView = new MetadataView();
  private final List<byte[]> entries = new ArrayList<>();
  private final List<byte[]> undecided = new ArrayList<>();
  private final Map<Integer, Peer> peers = new TreeMap<>();
  private Peer leader;
  private long electionAtMs;
  private boolean erratic;

  SimulatedRaft(SimulatedCluster cluster) {
    this.cluster = cluster;
    random = cluster.random;
    cluster.scheduler.after(TICK_MS, this::tick);
  }

  /** The newest committed metadata, which no node may have seen yet. */
  public Metadata committed() {
    return committedView.current();
  }

  /**
   * Sets whether the log now and then lags, loses a response or changes its leader for no reason.
   */
  public void setErratic(boolean isErratic) {
    erratic = isErratic;
  }

  MetadataLog join(int node, SimulatedLoop loop, MetadataView view) {
    var peer = new Peer(node, loop, view);
    peers.put(node, peer);
    return peer;
  }

  void leave(int node) {
    peers.remove(node);
  }

  private void tick() {
    cluster.scheduler.after(TICK_MS, this::tick);
    long nowMs = cluster.scheduler.nowMs();
    if (leader != null && hasMajority(leader) && !(erratic && random.percent(1))) {
      electionAtMs = nowMs + random.between(500, 1000);
    } else if (nowMs >= electionAtMs || (leader != null && hasMajority(leader))) {
      elect();
    }
    peers.values().forEach(Peer::tick);
  }

  private void elect() {
    List<Peer> electable = peers.values().stream().filter(this::hasMajority).toList();
    leader = electable.isEmpty() ? null : random.pick(electable);
    if (leader != null) {
      cluster.trace.log("node " + leader.node + " leads the metadata");
      List<byte[]> found = random.some(undecided, random.between(0, undecided.size()));
      undecided.clear();
      found.forEach(this::commit);
    }
  }

  private boolean hasMajority(Peer candidate) {
    int votes = 0;
    for (Peer voter : peers.values()) {
      votes += voter.isConnectedTo(candidate) ? 1 : 0;
    }
    return 2 * votes > peers.size() && peers.get(candidate.node) == candidate;
  }

  private boolean commit(byte[] entry) {
    Metadata before = committedView.current();
    entries.add(entry);
    boolean isApplied = committedView.apply(decode(entry));
    if (isApplied) {
      cluster.onCommitted(before, committedView.current());
    } else {
      cluster.trace.cover(Coverage.STALE_ENTRY_IGNORED);
    }
    peers.values().forEach(Peer::learnSoon);
    return isApplied;
  }

  private final class Peer implements MetadataLog {
    final int node;
    final SimulatedLoop loop;
    final MetadataView view;
    int applied;
    boolean learning;
    long forgetsLeaderAtMs;

    Peer(int node, SimulatedLoop loop, MetadataView view) {
      this.node = node;
      this.loop = loop;
      this.view = view;
    }

    @Override
    public QuorumStatus describeQuorum(long nowMs) {
      throw new UnsupportedOperationException("No workload describes the quorum");
    }

    @Override
    public Future<Boolean> append(List<MetadataChange> changes) {
      byte[] entry = encode(changes);
      Promise<Boolean> outcome = Promise.promise();
      loop.after(
          APPEND_TIMEOUT_MS,
          () -> {
            if (outcome.tryFail(new BrokerException(ErrorCode.REQUEST_TIMED_OUT, "No majority"))) {
              cluster.trace.cover(Coverage.UNKNOWN_OUTCOME);
            }
          });
      // Once on its way, an entry does not need its sender.
      cluster.scheduler.after(
          1 + random.delayMs(5, erratic ? 300 : 5), () -> store(entry, outcome));
      return outcome.future();
    }

    private void store(byte[] entry, Promise<Boolean> outcome) {
      if (leader == this && hasMajority(this)) {
        boolean isApplied = commit(entry);
        int upTo = entries.size();
        if (!(erratic && random.percent(2))) {
          loop.execute(
              () -> {
                applyUpTo(upTo);
                outcome.tryComplete(isApplied);
              });
        }
      } else if (random.percent(50)) {
        undecided.add(entry);
      } else {
        loop.execute(
            () -> outcome.tryFail(new BrokerException(ErrorCode.NOT_CONTROLLER, "Deposed")));
      }
    }

    boolean isConnectedTo(Peer other) {
      return loop.isRunning()
          && other.loop.isRunning()
          && cluster.network.areConnected(node, other.node);
    }

    void tick() {
      long nowMs = cluster.scheduler.nowMs();
      if (leader != null && isConnectedTo(leader) && hasMajority(leader)) {
        forgetsLeaderAtMs = nowMs + random.between(500, 2000);
        if (applied < entries.size() || view.controller().orElse(0) != leader.node) {
          learnSoon();
        }
      } else if (nowMs >= forgetsLeaderAtMs && loop.isRunning()) {
        view.setController(OptionalInt.empty());
      }
    }

    void learnSoon() {
      if (!learning) {
        learning = true;
        loop.after(random.delayMs(20, erratic ? 2500 : 20), this::learn);
      }
    }

    private void learn() {
      learning = false;
      if (leader == null || !isConnectedTo(leader)) {
        return;
      }
      if (entries.size() - applied > 3 && random.percent(60)) {
        cluster.trace.cover(Coverage.SNAPSHOT_RESTORED);
        view.publish(Metadata.EMPTY.after(decode(encode(committedView.current().snapshot()))));
        applied = entries.size();
      }
      applyUpTo(leader == this || random.percent(70) ? entries.size() : applied + 1);
      view.setController(OptionalInt.of(leader.node));
    }

    private void applyUpTo(int count) {
      while (applied < Math.min(count, entries.size())) {
        view.apply(decode(entries.get(applied++)));
      }
    }
  }
}
