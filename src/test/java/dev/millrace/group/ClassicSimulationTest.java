package dev.millrace.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.ClassicGroupRequest.JoinGroupResult.Joined;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.model.BrokerException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Seeded histories of classic members that act in any order, stall, vanish and come back. */
class ClassicSimulationTest {
  @Test
  void everyRequestIsAnsweredTheLogMatchesMemoryAndTheGroupSettles() {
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
    final GroupCoordinatorFixture fixture =
        new GroupCoordinatorFixture("initial-rebalance-delay-ms", "200");
    final List<FakeClassicMember> members = new ArrayList<>();
    final List<CapturedResponse<?>> calls = new ArrayList<>();
    final Map<Integer, String> protocols = new HashMap<>();

    History(int seed) {
      random = new Random(seed);
    }

    void run() {
      for (int step = 0; step < 200; step++) {
        try {
          step();
        } catch (BrokerException expected) {
          // Members that act out of turn are refused; what matters is the state afterwards.
        }
        members.forEach(this::takeResponse);
      }
      fixture.advance(3 * (FakeClassicMember.REBALANCE_MS + FakeClassicMember.SESSION_MS));
      assertThat(calls).allMatch(CapturedResponse::isDone);
      assertThat(fixture.coordinator.listGroups()).allMatch(group -> group.members() == 0);

      FakeClassicMember newcomer = new FakeClassicMember(fixture).join();
      fixture.advance(200);
      newcomer.sync();
      assertThat(newcomer.assignment()).isEqualTo(newcomer.id);
    }

    void step() {
      if (members.isEmpty() || random.nextInt(12) == 0) {
        FakeClassicMember member =
            new FakeClassicMember(fixture)
                .named(random.nextBoolean() ? "i" + random.nextInt(3) : null);
        member.requireKnownMemberId = random.nextBoolean();
        members.add(member);
        calls.add(member.join().joining);
        return;
      }
      FakeClassicMember member =
          members.get(members.size() - 1 - random.nextInt(Math.min(members.size(), 4)));
      switch (random.nextInt(12)) {
        case 0, 1, 2 -> calls.add(member.join().joining);
        case 3 -> calls.add(member.supporting("p" + random.nextInt(2), "range").join().joining);
        case 4, 5, 6 -> sync(member);
        case 7 -> member.heartbeat();
        case 8 -> fixture.advance(random.nextInt(4) == 0 ? 30_000 : 300);
        case 9 -> member.disconnect();
        case 10 -> fixture.leave(member.id);
        default -> reload();
      }
    }

    void sync(FakeClassicMember member) {
      if (hasJoined(member)) {
        member.sync();
        calls.add(member.syncing);
      }
    }

    void takeResponse(FakeClassicMember member) {
      if (hasJoined(member)) {
        Joined joined = member.joined();
        String protocol =
            protocols.computeIfAbsent(joined.generation(), unused -> joined.protocol());
        if (!protocol.equals(joined.protocol())) {
          throw new AssertionError("Generation " + joined.generation() + " has two protocols");
        }
      }
    }

    void reload() {
      if (fixture.log.isEmpty()) {
        return;
      }
      GroupDescription live = fixture.describe();
      if (random.nextBoolean()) {
        fixture.compact();
      }
      fixture.reload();
      calls.clear();
      GroupDescription loaded = fixture.describe();
      assertThat(List.of(loaded.state(), loaded.epoch(), loaded.assignor()))
          .isEqualTo(List.of(live.state(), live.epoch(), live.assignor()));
      assertThat(loaded.members()).containsExactlyInAnyOrderElementsOf(live.members());
    }

    static boolean hasJoined(FakeClassicMember member) {
      return member.joining.isDone()
          && !member.joining.isRefused()
          && member.joining.get() instanceof Joined;
    }
  }
}
