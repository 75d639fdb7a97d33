package dev.millrace.cluster;

import static org.awaitility.Awaitility.await;

import dev.millrace.metadata.Entries;
import dev.millrace.metadata.MetadataView;
import dev.millrace.model.Refusal;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;

/** Makes {@link Peer}s, plays their controller, and stops them all at the end. */
final class Peers implements AutoCloseable {
  private final Path root;
  private final List<Peer> made = new ArrayList<>();

  Peers(Path root) {
    this.root = root;
  }

  static ConditionFactory soon() {
    return await()
        .atMost(Duration.ofSeconds(40))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10));
  }

  Peer make(int id) {
    var peer = new Peer(id, root.resolve("folder-" + made.size()));
    made.add(peer);
    return peer;
  }

  /** Nodes 1 to {@code count}, not started. */
  List<Peer> makeAll(int count) {
    return IntStream.rangeClosed(1, count).mapToObj(this::make).toList();
  }

  /** A running cluster whose nodes are all registered. */
  List<Peer> form(int count) throws IOException {
    List<Peer> all = makeAll(count);
    for (Peer peer : all) {
      peer.start(all);
    }
    all.forEach(peer -> register(all, peer));
    awaitAgreement(all);
    return all;
  }

  static Peer leader(List<Peer> among) {
    return soon()
        .until(() -> among.stream().filter(Peer::leads).findAny(), Optional::isPresent)
        .get();
  }

  static List<Peer> without(List<Peer> all, Peer one) {
    return all.stream().filter(peer -> !peer.equals(one)).toList();
  }

  static void register(List<Peer> among, Peer peer) {
    commit(among, view -> Entries.register(view, peer.info()));
  }

  /** Tries, on whichever node leads, until an entry has been applied. */
  static void commit(List<Peer> among, Function<MetadataView, byte[]> entry) {
    soon()
        .ignoreException(Refusal.class)
        .until(
            () -> {
              Peer leader = leader(among);
              return leader.cluster.log().append(entry.apply(leader.view)).await();
            });
  }

  static void awaitAgreement(List<Peer> among) {
    long version = among.stream().mapToLong(Peer::version).max().orElseThrow();
    soon().until(() -> among.stream().allMatch(peer -> peer.version() == version));
  }

  /** In a cluster of three or four, shows that each has a vote. */
  static void awaitAllSpare(List<Peer> among) {
    soon().until(() -> among.stream().allMatch(peer -> peer.cluster.canSpareThisNode()));
  }

  @Override
  public void close() {
    made.parallelStream().forEach(Peer::stop);
  }
}
