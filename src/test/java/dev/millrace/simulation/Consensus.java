package dev.millrace.simulation;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataLog;
import dev.millrace.metadata.MetadataView;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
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
final class Consensus {
  private static final long TICK_MS = 100;
  private static final long APPEND_PATIENCE_MS = 1500;

  private final Cluster cluster;
  private final Dice dice;
  private final MetadataView truth = new MetadataView();
  private final List<byte[]> entries = new ArrayList<>();
  private final List<byte[]> undecided = new ArrayList<>();
  private final Map<Integer, Peer> peers = new TreeMap<>();
  private Peer leader;
  private long electionAtMs;
  private boolean erratic;

  Consensus(Cluster cluster) {
    this.cluster = cluster;
    dice = cluster.dice;
    cluster.agenda.after(TICK_MS, this::tick);
  }

  /** The newest committed metadata, which no node may have seen yet. */
  Metadata committed() {
    return truth.current();
  }

  /** Whether it now and then lags, loses an answer or changes its leader for no reason. */
  void setErratic(boolean isErratic) {
    erratic = isErratic;
  }

  MetadataLog join(int node, Run run, MetadataView view) {
    var peer = new Peer(node, run, view);
    peers.put(node, peer);
    return peer;
  }

  void leave(int node) {
    peers.remove(node);
  }

  private void tick() {
    cluster.agenda.after(TICK_MS, this::tick);
    long nowMs = cluster.agenda.nowMs();
    if (leader != null && hasMajority(leader) && !(erratic && dice.percent(1))) {
      electionAtMs = nowMs + dice.between(500, 1000);
    } else if (nowMs >= electionAtMs || (leader != null && hasMajority(leader))) {
      elect();
    }
    peers.values().forEach(Peer::tick);
  }

  private void elect() {
    List<Peer> electable = peers.values().stream().filter(this::hasMajority).toList();
    leader = electable.isEmpty() ? null : dice.pick(electable);
    if (leader != null) {
      cluster.trace.note("node " + leader.node + " leads the metadata");
      List<byte[]> found = dice.some(undecided, dice.between(0, undecided.size()));
      undecided.clear();
      found.forEach(this::commit);
    }
  }

  private boolean hasMajority(Peer candidate) {
    int votes = 0;
    for (Peer voter : peers.values()) {
      votes += voter.isInTouchWith(candidate) ? 1 : 0;
    }
    return 2 * votes > peers.size() && peers.get(candidate.node) == candidate;
  }

  private boolean commit(byte[] entry) {
    Metadata before = truth.current();
    entries.add(entry);
    boolean counts = truth.apply(entry);
    if (counts) {
      cluster.onCommitted(before, truth.current());
    } else {
      cluster.trace.saw(Sight.STALE_ENTRY_IGNORED);
    }
    peers.values().forEach(Peer::learnSoon);
    return counts;
  }

  private final class Peer implements MetadataLog {
    final int node;
    final Run run;
    final MetadataView view;
    int applied;
    boolean learning;
    long forgetsLeaderAtMs;

    Peer(int node, Run run, MetadataView view) {
      this.node = node;
      this.run = run;
      this.view = view;
    }

    @Override
    public Future<Boolean> append(byte[] entry) {
      Promise<Boolean> outcome = Promise.promise();
      run.after(
          APPEND_PATIENCE_MS,
          () -> {
            if (outcome.tryFail(new Refusal(ErrorCode.REQUEST_TIMED_OUT, "No majority"))) {
              cluster.trace.saw(Sight.UNKNOWN_OUTCOME);
            }
          });
      // Once on its way, an entry does not need its sender.
      cluster.agenda.after(1 + dice.delayMs(5, erratic ? 300 : 5), () -> store(entry, outcome));
      return outcome.future();
    }

    private void store(byte[] entry, Promise<Boolean> outcome) {
      if (leader == this && hasMajority(this)) {
        boolean counts = commit(entry);
        int upTo = entries.size();
        if (!(erratic && dice.percent(2))) {
          run.execute(
              () -> {
                applyUpTo(upTo);
                outcome.tryComplete(counts);
              });
        }
      } else if (dice.percent(50)) {
        undecided.add(entry);
      } else {
        run.execute(() -> outcome.tryFail(new Refusal(ErrorCode.NOT_CONTROLLER, "Deposed")));
      }
    }

    boolean isInTouchWith(Peer other) {
      return run.isAwake() && other.run.isAwake() && cluster.network.joins(node, other.node);
    }

    void tick() {
      long nowMs = cluster.agenda.nowMs();
      if (leader != null && isInTouchWith(leader) && hasMajority(leader)) {
        forgetsLeaderAtMs = nowMs + dice.between(500, 2000);
        if (applied < entries.size() || view.controller().orElse(0) != leader.node) {
          learnSoon();
        }
      } else if (nowMs >= forgetsLeaderAtMs && run.isAwake()) {
        view.setController(OptionalInt.empty());
      }
    }

    void learnSoon() {
      if (!learning) {
        learning = true;
        run.after(dice.delayMs(20, erratic ? 2500 : 20), this::learn);
      }
    }

    private void learn() {
      learning = false;
      if (leader == null || !isInTouchWith(leader)) {
        return;
      }
      if (entries.size() - applied > 3 && dice.percent(60)) {
        cluster.trace.saw(Sight.SNAPSHOT_RESTORED);
        view.restore(truth.snapshot());
        applied = entries.size();
      }
      applyUpTo(leader == this || dice.percent(70) ? entries.size() : applied + 1);
      view.setController(OptionalInt.of(leader.node));
    }

    private void applyUpTo(int count) {
      while (applied < Math.min(count, entries.size())) {
        view.apply(entries.get(applied++));
      }
    }
  }
}
