package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.peer.ClusterIdentity;
import dev.millrace.cluster.peer.Handshake;
import dev.millrace.cluster.peer.Voter;
import dev.millrace.cluster.peer.VoterRuns;
import dev.millrace.metadata.NodeHeartbeat;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.progress.NodeMark;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ClusterFormationTest {
  private static final UUID NEW_ID = new UUID(9, 9);
  private static final List<Integer> LISTED = List.of(1, 2, 3);
  private static final ClusterIdentity OLD = new ClusterIdentity(new UUID(7, 7), List.of(voter(3)));

  @Test
  void theLowestNodeFormsAClusterOnceAllAreEmpty() {
    var clusterIdentity = new ClusterIdentity(NEW_ID, List.of(voter(1), voter(2), voter(3)));
    assertThat(next(empty(1), empty(2), empty(3)))
        .isEqualTo(new ClusterFormation.Join(clusterIdentity));
    assertThat(waitOf(empty(2), empty(1), empty(3))).isEqualTo("node 1 to form the cluster");
  }

  @Test
  void anEmptyMajorityFormsNoClusterWithoutTheRest() {
    assertThat(waitOf(empty(1), empty(2))).startsWith("node 3:");
  }

  @Test
  void oneListedNodesClusterIsJoined() {
    assertThat(next(empty(1), node(3, OLD, false, LISTED)))
        .isEqualTo(new ClusterFormation.Join(OLD));
  }

  @Test
  void anUnlistedNodesClusterIsNotJoined() {
    assertThat(waitOf(empty(1), node(4, OLD, false, LISTED))).startsWith("nodes 2, 3:");
  }

  @Test
  void twoClustersAreNotChosenBetween() {
    var other = new ClusterIdentity(NEW_ID, List.of(voter(2)));
    assertThat(waitOf(empty(1), node(2, other, false, LISTED), node(3, OLD, false, LISTED)))
        .contains("one cluster");
  }

  @Test
  void aNodeWithAJournalFormsAClusterAloneAndTheOthersWaitForIt() {
    Handshake seed = node(3, null, true, LISTED);
    assertThat(next(seed))
        .isEqualTo(new ClusterFormation.Join(new ClusterIdentity(NEW_ID, List.of(voter(3)))));
    assertThat(waitOf(empty(1), empty(2), seed)).contains("node 3", "from its data");
  }

  @Test
  void memberListsThatDifferCouldFormTwoClustersAndSoFormNone() {
    assertThat(waitOf(empty(1), empty(2), node(3, null, false, List.of(0, 1, 3))))
        .contains("node 3 lists nodes 0, 1, 3");
  }

  private static String waitOf(Handshake self, Handshake... heard) {
    return ((ClusterFormation.Wait) next(self, heard)).whatFor();
  }

  private static ClusterFormation.Step next(Handshake self, Handshake... heard) {
    Map<Integer, Handshake> byNode =
        Arrays.stream(heard).collect(Collectors.toMap(it -> it.node().id(), it -> it));
    return ClusterFormation.next(self, byNode, () -> NEW_ID);
  }

  private static Voter voter(int node) {
    return new Voter(node, new UUID(0, node));
  }

  private static Handshake empty(int id) {
    return node(id, null, false, LISTED);
  }

  private static Handshake node(
      int id, ClusterIdentity clusterIdentity, boolean journal, List<Integer> listed) {
    var info = new NodeInfo(id, voter(id).folderId(), NEW_ID, null, null, Map.of(), null, 1, 1, 1);
    var one = new Handshake.Versions(1, 1);
    var heartbeat =
        new NodeHeartbeat(info, NodeHeartbeat.Phase.STARTING, null, 0, 0, NodeMark.NONE);
    return new Handshake(
        heartbeat, one, one, clusterIdentity, journal, listed, VoterRuns.NONE, false);
  }
}
