package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.OldCopyCheck.Abstain;
import dev.millrace.cluster.OldCopyCheck.Rejoin;
import dev.millrace.cluster.OldCopyCheck.Vote;
import dev.millrace.cluster.peer.Handshake;
import dev.millrace.cluster.peer.Voter;
import dev.millrace.cluster.peer.VoterRuns;
import dev.millrace.cluster.peer.VoterRuns.Run;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.progress.NodeMark;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Node 1 was backed up at index 10, and node 2 has since seen it reach 20 in its next run. */
class OldCopyCheckTest {
  private static final VoterRuns BACKUP = VoterRuns.NONE.withOwn(run(1, 10));
  private static final VoterRuns CURRENT = BACKUP.withOwn(run(2, 20));
  private static final VoterRuns WITNESS = VoterRuns.NONE.withOther(run(2, 20));

  @Test
  void aCurrentFolderVotesHoweverOftenItHasRestartedSince() {
    VoterRuns runs = CURRENT;
    for (int start = 3; start < 40; start++) {
      assertThat(check(node(1, runs, false), node(2, WITNESS, true))).isInstanceOf(Vote.class);
      assertThat(check(node(2, WITNESS, false), node(1, runs, true))).isInstanceOf(Vote.class);
      runs = runs.withOwn(run(start, 20 + start));
    }
  }

  @Test
  void anOldCopyChangesNothingUntilTheOthersHaveAController() {
    for (VoterRuns old : List.of(BACKUP, BACKUP.withOwn(run(2, 19)), VoterRuns.NONE)) {
      assertThat(check(node(1, old, false), node(2, WITNESS, false))).isInstanceOf(Abstain.class);
      assertThat(check(node(1, old, false), node(2, WITNESS, true))).isInstanceOf(Rejoin.class);
      assertThat(check(node(2, WITNESS, false), node(1, old, false))).isInstanceOf(Vote.class);
    }
  }

  @Test
  void aNodeWithLaterDataStaysOutOfAClusterThatRunsFromOldCopies() {
    Handshake forked = node(1, BACKUP.withOwn(run(7, 99)), true);
    Handshake later = node(2, WITNESS, false);

    assertThat(check(later, forked)).isInstanceOf(Abstain.class);
    assertThat(OldCopyCheck.learn(later, List.of(forked))).isEqualTo(WITNESS);
  }

  @Test
  void nodesThatShareAControllerGoByEachOthersLatestRun() {
    Handshake other = node(1, BACKUP.withOwn(run(7, 99)), true);

    assertThat(OldCopyCheck.learn(node(2, WITNESS, true), List.of(other)).others())
        .containsExactly(run(7, 99));
  }

  private static OldCopyCheck.Verdict check(Handshake self, Handshake other) {
    return OldCopyCheck.check(self, List.of(other));
  }

  private static Run run(int incarnation, long index) {
    return new Run(new Voter(1, new UUID(0, 1)), new UUID(1, incarnation), index);
  }

  private static Handshake node(int id, VoterRuns runs, boolean hasController) {
    var info =
        new NodeInfo(id, new UUID(0, id), new UUID(2, id), null, null, Map.of(), null, 1, 1, 1);
    var heartbeat =
        new NodeHeartbeat(info, NodeHeartbeat.Phase.STARTING, null, 0, 0, NodeMark.NONE);
    var one = new Handshake.Versions(1, 1);
    return new Handshake(heartbeat, one, one, null, false, List.of(1, 2, 3), runs, hasController);
  }
}
