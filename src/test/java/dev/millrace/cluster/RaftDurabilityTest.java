package dev.millrace.cluster;

import static dev.millrace.cluster.TestPeers.awaitAgreement;
import static dev.millrace.cluster.TestPeers.commit;
import static dev.millrace.cluster.TestPeers.leader;
import static dev.millrace.cluster.TestPeers.soon;
import static dev.millrace.cluster.TestPeers.without;

import dev.millrace.disk.Disk;
import dev.millrace.disk.RealDisk;
import dev.millrace.metadata.MetadataEntries;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Ratis writes to real files, so these tests hold up the syncs of its folder, and watch it wait.
 */
@Tag("heavy")
class RaftDurabilityTest {
  /** Longer than an election takes. */
  private static final Duration A_WHILE = Duration.ofMillis(1500);

  private final Map<TestPeer, SlowDisk> disks = new HashMap<>();
  private TestPeers peers;
  private List<TestPeer> all;

  @BeforeEach
  void form(@TempDir Path root) throws IOException {
    peers = new TestPeers(root);
    all = peers.makeAll(3);
    for (TestPeer peer : all) {
      peer.disk = disks.computeIfAbsent(peer, unused -> new SlowDisk()).asDisk();
      peer.start(all);
    }
    commit(all, MetadataEntries::any);
    awaitAgreement(all);
  }

  @AfterEach
  void stop() {
    disks.values().forEach(disk -> disk.isHeld = false);
    peers.close();
  }

  @Test
  void noEntryOrVoteCountsBeforeItsFileHasADurableName() {
    TestPeer leader = leader(all);
    List<TestPeer> followers = without(all, leader);
    long version = leader.version();
    followers.forEach(follower -> disks.get(follower).isHeld = true);
    var appended = leader.cluster.log().append(MetadataEntries.any(leader.view));
    soon()
        .atMost(A_WHILE.multipliedBy(2))
        .during(Duration.ofMillis(300))
        .until(() -> leader.version() == version);
    followers.forEach(follower -> disks.get(follower).isHeld = false);
    appended.otherwiseEmpty().await();
    commit(all, MetadataEntries::any);
    awaitAgreement(all);

    TestPeer formerLeader = leader(all);
    List<TestPeer> left = without(all, formerLeader);
    SlowDisk slow = disks.get(left.get(0));
    slow.isHeld = true;
    formerLeader.stop();
    soon().until(() -> left.get(1).view.controller().isEmpty());
    // Whichever of the two wins, it does so with the slow one's vote, and the other then hears of
    // it.
    soon()
        .atMost(A_WHILE.multipliedBy(2))
        .during(A_WHILE)
        .until(() -> left.get(1).view.controller().isEmpty());
    slow.isHeld = false;
    commit(left, MetadataEntries::any);
  }

  /** Blocks the syncs of the folder that holds Raft's vote and log, while it is held. */
  private static final class SlowDisk {
    private final Disk real = new RealDisk();
    volatile boolean isHeld;

    Disk asDisk() {
      InvocationHandler handler =
          (proxy, method, arguments) -> {
            if (method.getName().equals("syncDirectory")
                && ((Path) arguments[0]).endsWith("current")) {
              soon().pollInSameThread().until(() -> !isHeld);
            }
            try {
              return method.invoke(real, arguments);
            } catch (InvocationTargetException e) {
              throw e.getCause();
            }
          };
      return (Disk)
          Proxy.newProxyInstance(Disk.class.getClassLoader(), new Class<?>[] {Disk.class}, handler);
    }
  }
}
