package dev.millrace.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.ClassicRequest.JoinAnswer.Joined;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.model.Refusal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Seeded histories of classic members that act in any order, stall, vanish and come back. */
class ClassicSimulationTest {
  @Test
  void everyCallIsAnsweredTheLogMatchesMemoryAndTheGroupSettles() {
    for (int seed = 0; seed < 300; seed++) {
      try {
        new History(seed).run();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("seed " + seed, e);
      }
    }
  }

  private static final class History {
    final Random random;
    final Rig rig = new Rig("initial-rebalance-delay-ms", "200");
    final List<ClassicPeer> peers = new ArrayList<>();
    final List<Later<?>> calls = new ArrayList<>();
    final Map<Integer, String> protocols = new HashMap<>();

    History(int seed) {
      random = new Random(seed);
    }

    void run() {
      for (int step = 0; step < 200; step++) {
        try {
          step();
        } catch (Refusal expected) {
          // Members that act out of turn are refused; what matters is the state afterwards.
        }
        peers.forEach(this::takeAnswer);
      }
      rig.pass(3 * (ClassicPeer.REBALANCE_MS + ClassicPeer.SESSION_MS));
      assertThat(calls).allMatch(Later::isDone);
      assertThat(rig.coordinator.list()).allMatch(group -> group.members() == 0);

      ClassicPeer newcomer = new ClassicPeer(rig).join();
      rig.pass(200);
      newcomer.sync();
      assertThat(newcomer.share()).isEqualTo(newcomer.id);
    }

    void step() {
      if (peers.isEmpty() || random.nextInt(12) == 0) {
        ClassicPeer peer =
            new ClassicPeer(rig).named(random.nextBoolean() ? "i" + random.nextInt(3) : null);
        peer.idFirst = random.nextBoolean();
        peers.add(peer);
        calls.add(peer.join().joining);
        return;
      }
      ClassicPeer peer = peers.get(peers.size() - 1 - random.nextInt(Math.min(peers.size(), 4)));
      switch (random.nextInt(12)) {
        case 0, 1, 2 -> calls.add(peer.join().joining);
        case 3 -> calls.add(peer.speaking("p" + random.nextInt(2), "range").join().joining);
        case 4, 5, 6 -> sync(peer);
        case 7 -> peer.heartbeat();
        case 8 -> rig.pass(random.nextInt(4) == 0 ? 30_000 : 300);
        case 9 -> peer.hangUp();
        case 10 -> rig.leave(peer.id);
        default -> reload();
      }
    }

    void sync(ClassicPeer peer) {
      if (hasJoined(peer)) {
        peer.sync();
        calls.add(peer.syncing);
      }
    }

    void takeAnswer(ClassicPeer peer) {
      if (hasJoined(peer)) {
        Joined joined = peer.joined();
        String protocol =
            protocols.computeIfAbsent(joined.generation(), unused -> joined.protocol());
        if (!protocol.equals(joined.protocol())) {
          throw new AssertionError("Generation " + joined.generation() + " has two protocols");
        }
      }
    }

    void reload() {
      if (rig.log.isEmpty()) {
        return;
      }
      GroupDescription live = rig.describe();
      if (random.nextBoolean()) {
        rig.compact();
      }
      rig.reload();
      calls.clear();
      GroupDescription loaded = rig.describe();
      assertThat(List.of(loaded.state(), loaded.epoch(), loaded.assignor()))
          .isEqualTo(List.of(live.state(), live.epoch(), live.assignor()));
      assertThat(loaded.members()).containsExactlyInAnyOrderElementsOf(live.members());
    }

    static boolean hasJoined(ClassicPeer peer) {
      return peer.joining.isDone()
          && !peer.joining.isRefused()
          && peer.joining.get() instanceof Joined;
    }
  }
}
