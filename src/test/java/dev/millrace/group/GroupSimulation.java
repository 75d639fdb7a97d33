package dev.millrace.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.Claim;
import dev.millrace.group.api.ConsumerHeartbeat;
import dev.millrace.group.api.ConsumerHeartbeat.Orders;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * One seeded history of a broker-assigned group: Kafka and web members join, leave, crash, freeze
 * and miss answers, while topics grow and the coordinator reloads. The members are judged by what
 * they were told, never by the coordinator's own view.
 */
final class GroupSimulation {
  /** A way to break the system, to show that the invariants notice. */
  enum Fault {
    NONE,
    /** A reload loses records whose answers have left. */
    ANSWERS_BEFORE_STORING,
    /** A late commit is passed off as one by the partition's present reader. */
    COMMITS_NOT_FENCED,
    /** Members that are told to let go never do, and are never dropped. */
    NO_REVOCATION
  }

  private static final List<String> TOPICS = List.of("a", "b", "c");
  private static final int STEPS = 300;

  private record LateCommit(Claim claim, PartitionId partition, long turn) {}

  private final Random random;
  private final Fault fault;
  private final Rig rig = new Rig("session-timeout-ms", "20000");
  private final List<ConsumerPeer> consumers = new ArrayList<>();
  private final List<ConsumerPeer> frozen = new ArrayList<>();
  private final List<WebPeer> pages = new ArrayList<>();
  private final List<LateCommit> lateCommits = new ArrayList<>();
  private final Map<PartitionId, String> lastReader = new HashMap<>();

  /** How often each partition has changed hands. */
  private final Map<PartitionId, Long> turns = new HashMap<>();

  private int joined;

  GroupSimulation(long seed, Fault fault) {
    this.random = new Random(seed);
    this.fault = fault;
  }

  void run() {
    TOPICS.forEach(topic -> rig.topic(topic, 1 + random.nextInt(3)));
    for (int step = 0; step < STEPS; step++) {
      step();
      hearAndCheck();
    }
    frozen.clear();
    for (int second = 0; second < 30; second++) {
      aSecondPasses(true);
    }
    checkSettled();
  }

  private void step() {
    switch (random.nextInt(20)) {
      case 0, 1 -> joinConsumer(random.nextInt(4) == 0 ? "static-" + joined : null);
      case 2 -> pages.add(new WebPeer(rig, pick(TOPICS)));
      case 3 -> withOne(consumers, this::stop);
      case 4 -> withOne(pages, this::close);
      case 5 -> withOne(consumers, peer -> peer.topics = someTopics());
      case 6 -> grow(pick(TOPICS));
      case 7 -> reload();
      case 8 -> withOne(consumers, this::missAnswer);
      case 9 -> withOne(frozen, this::thaw);
      case 10 -> withOne(consumers, this::prepareCommit);
      case 11 -> withOne(lateCommits, this::commit);
      case 12 -> withOne(pages, this::commit);
      case 13 -> withOne(pages, this::release);
      case 14 -> rig.finishMatching();
      case 15, 16 -> aSecondPasses(false);
      default -> withOne(consumers, this::beat);
    }
  }

  private void joinConsumer(String instanceId) {
    var peer = new ConsumerPeer(rig, "m" + joined++).named(instanceId);
    peer.topics = someTopics();
    peer.pattern = random.nextInt(5) == 0 ? "[ab]" : "";
    consumers.add(peer);
    beat(peer);
  }

  private void stop(ConsumerPeer peer) {
    consumers.remove(peer);
    switch (random.nextInt(4)) {
      case 0 -> peer.hangUp();
      case 1 -> frozen.add(peer);
      case 2 -> peer.leave(ConsumerPeer.LEAVING);
      default -> restart(peer);
    }
  }

  private void restart(ConsumerPeer peer) {
    peer.leave(peer.instanceId == null ? ConsumerPeer.LEAVING : ConsumerHeartbeat.AWAY);
    hearAndCheck();
    joinConsumer(peer.instanceId);
  }

  private void close(WebPeer page) {
    pages.remove(page);
    if (random.nextInt(4) > 0) {
      rig.leave(page.id);
    }
  }

  /** It wakes still believing in its partitions, and commits before it hears otherwise. */
  private void thaw(ConsumerPeer peer) {
    frozen.remove(peer);
    for (PartitionId partition : peer.owned) {
      long turn = peer.id.equals(lastReader.get(partition)) ? turns.get(partition) : 0;
      commit(new LateCommit(peer.claim(), partition, turn));
    }
    consumers.add(peer);
    beat(peer);
  }

  private void grow(String topic) {
    rig.topic(topic, Math.min(8, rig.topics.partitionsOf(rig.topics.idOf(topic)) + 1));
  }

  /** The write of one last heartbeat fails, so nobody hears of what it decided. */
  private void reload() {
    int safe = rig.log.size();
    withOne(consumers, this::missAnswer);
    int lost = fault == Fault.ANSWERS_BEFORE_STORING ? Math.min(safe, 6) : 0;
    rig.log.subList(safe - lost, rig.log.size()).clear();
    if (random.nextBoolean()) {
      rig.compact();
    }
    rig.reload();
    pages.replaceAll(page -> new WebPeer(rig, rig.topics.nameOf(page.topicId)));
  }

  private void missAnswer(ConsumerPeer peer) {
    peer.send();
  }

  private void beat(ConsumerPeer peer) {
    Orders orders;
    try {
      orders = peer.send();
    } catch (Refusal refusal) {
      assertThat(refusal.code()).isEqualTo(ErrorCode.UNKNOWN_MEMBER_ID);
      peer.epoch = ConsumerHeartbeat.JOINING;
      peer.owned = Set.of();
      orders = peer.send();
    }
    peer.epoch = orders.epoch();
    if (fault != Fault.NO_REVOCATION || orders.partitions().containsAll(peer.owned)) {
      peer.owned = orders.partitions();
    }
    peer.owned.forEach(partition -> noteReader(partition, peer.id));
  }

  private void release(WebPeer page) {
    page.release(Map.of());
  }

  private void aSecondPasses(boolean calm) {
    rig.pass(1_000);
    rig.finishMatching();
    hearAndCheck();
    for (ConsumerPeer peer : consumers) {
      beat(peer);
      hearAndCheck();
    }
    if (calm) {
      pages.stream().filter(page -> !page.news.revoking().isEmpty()).forEach(this::release);
      hearAndCheck();
    }
  }

  private void prepareCommit(ConsumerPeer peer) {
    peer.owned.forEach(
        each -> lateCommits.add(new LateCommit(peer.claim(), each, turns.get(each))));
  }

  private void commit(LateCommit late) {
    Claim claim = late.claim();
    for (ConsumerPeer peer : consumers) {
      if (fault == Fault.COMMITS_NOT_FENCED && peer.owned.contains(late.partition())) {
        claim = peer.claim();
      }
    }
    try {
      rig.commit(claim, late.partition(), random.nextInt(1_000));
    } catch (Refusal fenced) {
      return;
    }
    assertThat(turns.get(late.partition()))
        .as("a stale commit was accepted")
        .isEqualTo(late.turn());
  }

  private void commit(WebPeer page) {
    int index = random.nextInt(rig.topics.partitionsOf(page.topicId));
    Map<Integer, Long> offsets = Map.of(index, (long) random.nextInt(1_000));
    if (page.news.held().contains(index)) {
      page.commit(offsets);
    } else {
      Rig.assertRefused(ErrorCode.FENCED_MEMBER_EPOCH, () -> page.commit(offsets));
    }
  }

  private void hearAndCheck() {
    for (WebPeer page : pages) {
      page.hear();
      heldBy(page).forEach(partition -> noteReader(partition, page.id));
    }
    Set<PartitionId> read = new HashSet<>();
    for (Reader reader : readers()) {
      for (PartitionId partition : reader.partitions()) {
        if (!read.add(partition)) {
          throw new AssertionError(partition + " has two owners");
        }
      }
    }
  }

  private void checkSettled() {
    List<Reader> readers = readers();
    Set<PartitionId> read = new HashSet<>();
    Set<UUID> wanted = new HashSet<>();
    for (Reader reader : readers) {
      read.addAll(reader.partitions());
      wanted.addAll(reader.topics());
      for (Reader other : readers) {
        // With no partitions of its own, this is the rule for standbys.
        if (other.partitions().size() >= reader.partitions().size() + 2) {
          assertThat(other.partitions())
              .as("a member is left short while another has partitions to spare")
              .noneMatch(partition -> reader.topics().contains(partition.topicId()));
        }
      }
      assertThat(reader.partitions()).allMatch(each -> reader.topics().contains(each.topicId()));
    }
    assertThat(read).hasSize(wanted.stream().mapToInt(rig.topics::partitionsOf).sum());
  }

  private record Reader(Set<UUID> topics, Collection<PartitionId> partitions) {}

  private List<Reader> readers() {
    List<Reader> readers = new ArrayList<>();
    for (ConsumerPeer peer : consumers) {
      Set<UUID> topics = new HashSet<>();
      peer.topics.forEach(name -> topics.add(rig.topics.idOf(name)));
      if (!peer.pattern.isEmpty()) {
        topics.addAll(List.of(rig.topics.idOf("a"), rig.topics.idOf("b")));
      }
      readers.add(new Reader(topics, peer.owned));
    }
    pages.forEach(page -> readers.add(new Reader(Set.of(page.topicId), heldBy(page))));
    return readers;
  }

  private void noteReader(PartitionId partition, String memberId) {
    if (!memberId.equals(lastReader.put(partition, memberId))) {
      turns.merge(partition, 1L, Long::sum);
    }
  }

  private static List<PartitionId> heldBy(WebPeer page) {
    return page.news.held().stream().map(index -> new PartitionId(page.topicId, index)).toList();
  }

  private List<String> someTopics() {
    return TOPICS.stream().filter(unused -> random.nextInt(3) > 0).toList();
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private <T> void withOne(List<T> choices, Consumer<T> action) {
    if (!choices.isEmpty()) {
      action.accept(pick(choices));
    }
  }
}
