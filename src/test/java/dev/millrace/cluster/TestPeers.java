package dev.millrace.cluster;

import static org.awaitility.Awaitility.await;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataEntries;
import dev.millrace.metadata.MetadataView;
import dev.millrace.model.BrokerException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;

/** Makes {@link TestPeer}s, plays their controller, and stops them all at the end. */
final class TestPeers implements AutoCloseable {
  private final Path root;
  private final List<TestPeer> made = new ArrayList<>();

  TestPeers(Path root) {
    this.root = root;
  }

  static ConditionFactory soon() {
    return await()
        .atMost(Duration.ofSeconds(40))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10));
  }

  TestPeer make(int id) {
    var peer = new TestPeer(id, root.resolve("folder-" + made.size()));
    made.add(peer);
    return peer;
  }

  /** Nodes 1 to {@code count}, not started. */
  List<TestPeer> makeAll(int count) {
    return IntStream.rangeClosed(1, count).mapToObj(this::make).toList();
  }

  /** A running cluster whose nodes are all registered. */
  List<TestPeer> form(int count) throws IOException {
    List<TestPeer> all = makeAll(count);
    for (TestPeer peer : all) {
      peer.start(all);
    }
    all.forEach(peer -> register(all, peer));
    awaitAgreement(all);
    return all;
  }

  static TestPeer leader(List<TestPeer> among) {
    return soon()
        .until(() -> among.stream().filter(TestPeer::isLeader).findAny(), Optional::isPresent)
        .get();
  }

  static List<TestPeer> without(List<TestPeer> all, TestPeer one) {
    return all.stream().filter(peer -> !peer.equals(one)).toList();
  }

  static void register(List<TestPeer> among, TestPeer peer) {
    commit(among, view -> MetadataEntries.register(view, peer.info()));
  }

  /** Tries, on whichever node leads, until an entry has been applied. */
  static void commit(List<TestPeer> among, Function<MetadataView, List<MetadataChange>> entry) {
    soon()
        .ignoreException(BrokerException.class)
        .until(
            () -> {
              TestPeer leader = leader(among);
              return leader.cluster.log().append(entry.apply(leader.view)).await();
            });
  }

  static void awaitAgreement(List<TestPeer> among) {
    long version = among.stream().mapToLong(TestPeer::version).max().orElseThrow();
    soon().until(() -> among.stream().allMatch(peer -> peer.version() == version));
  }

  /** In a cluster of three or four, shows that each has a vote. */
  static void awaitAllSpare(List<TestPeer> among) {
    soon().until(() -> among.stream().allMatch(peer -> peer.cluster.canSpareThisNode()));
  }

  @Override
  public void close() {
    made.parallelStream().forEach(TestPeer::stop);
  }
}
