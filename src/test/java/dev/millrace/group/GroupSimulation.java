package dev.millrace.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.api.ConsumerGroupHeartbeat;
import dev.millrace.group.api.ConsumerGroupHeartbeat.HeartbeatResult;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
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
 * One seeded history of a consumer group: Kafka and WebSocket members join, leave, crash, freeze
 * and miss responses, while topics grow and the coordinator reloads. The members are judged by the
 * responses that they got, never by the coordinator's own view.
 */
final class GroupSimulation {
  /** A way to break the system, to show that the invariants notice. */
  enum Fault {
    NONE,
    /** A reload loses records whose responses have been sent. */
    ANSWERS_BEFORE_STORING,
    /** A late commit is passed off as one by the partition's present reader. */
    COMMITS_NOT_FENCED,
    /** Members that are told to revoke never do, and are never fenced. */
    NO_REVOCATION
  }

  private static final List<String> TOPICS = List.of("a", "b", "c");
  private static final int STEPS = 300;

  private record LateCommit(MemberIdAndEpoch claim, PartitionId partition, long turn) {}

  private final Random random;
  private final Fault fault;
  private final GroupCoordinatorFixture fixture =
      new GroupCoordinatorFixture("session-timeout-ms", "20000");
  private final List<FakeConsumer> consumers = new ArrayList<>();
  private final List<FakeConsumer> frozen = new ArrayList<>();
  private final List<FakeWebMember> webMembers = new ArrayList<>();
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
    TOPICS.forEach(topic -> fixture.topic(topic, 1 + random.nextInt(3)));
    for (int step = 0; step < STEPS; step++) {
      step();
      receiveAndCheck();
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
      case 2 -> webMembers.add(new FakeWebMember(fixture, pick(TOPICS)));
      case 3 -> withOne(consumers, this::stop);
      case 4 -> withOne(webMembers, this::close);
      case 5 -> withOne(consumers, member -> member.topics = someTopics());
      case 6 -> grow(pick(TOPICS));
      case 7 -> reload();
      case 8 -> withOne(consumers, this::missResponse);
      case 9 -> withOne(frozen, this::thaw);
      case 10 -> withOne(consumers, this::prepareCommit);
      case 11 -> withOne(lateCommits, this::commit);
      case 12 -> withOne(webMembers, this::commit);
      case 13 -> withOne(webMembers, this::release);
      case 14 -> fixture.finishMatching();
      case 15, 16 -> aSecondPasses(false);
      default -> withOne(consumers, this::heartbeat);
    }
  }

  private void joinConsumer(String instanceId) {
    var member = new FakeConsumer(fixture, "m" + joined++).named(instanceId);
    member.topics = someTopics();
    member.pattern = random.nextInt(5) == 0 ? "[ab]" : "";
    consumers.add(member);
    heartbeat(member);
  }

  private void stop(FakeConsumer member) {
    consumers.remove(member);
    switch (random.nextInt(4)) {
      case 0 -> member.disconnect();
      case 1 -> frozen.add(member);
      case 2 -> member.leave(FakeConsumer.LEAVING);
      default -> restart(member);
    }
  }

  private void restart(FakeConsumer member) {
    member.leave(
        member.instanceId == null
            ? FakeConsumer.LEAVING
            : ConsumerGroupHeartbeat.STATIC_LEAVE_EPOCH);
    receiveAndCheck();
    joinConsumer(member.instanceId);
  }

  private void close(FakeWebMember webMember) {
    webMembers.remove(webMember);
    if (random.nextInt(4) > 0) {
      fixture.leave(webMember.id);
    }
  }

  /** The member wakes with its old assignment, and commits before its next heartbeat. */
  private void thaw(FakeConsumer member) {
    frozen.remove(member);
    for (PartitionId partition : member.owned) {
      long turn = member.id.equals(lastReader.get(partition)) ? turns.get(partition) : 0;
      commit(new LateCommit(member.claim(), partition, turn));
    }
    consumers.add(member);
    heartbeat(member);
  }

  private void grow(String topic) {
    fixture.topic(topic, Math.min(8, fixture.topics.partitionsOf(fixture.topics.idOf(topic)) + 1));
  }

  /** The write of one last heartbeat fails, so its response is never sent. */
  private void reload() {
    int safe = fixture.log.size();
    withOne(consumers, this::missResponse);
    int lost = fault == Fault.ANSWERS_BEFORE_STORING ? Math.min(safe, 6) : 0;
    fixture.log.subList(safe - lost, fixture.log.size()).clear();
    if (random.nextBoolean()) {
      fixture.compact();
    }
    fixture.reload();
    webMembers.replaceAll(
        webMember -> new FakeWebMember(fixture, fixture.topics.nameOf(webMember.topicId)));
  }

  private void missResponse(FakeConsumer member) {
    member.send();
  }

  private void heartbeat(FakeConsumer member) {
    HeartbeatResult result;
    try {
      result = member.send();
    } catch (BrokerException error) {
      assertThat(error.code()).isEqualTo(ErrorCode.UNKNOWN_MEMBER_ID);
      member.epoch = ConsumerGroupHeartbeat.JOIN_EPOCH;
      member.owned = Set.of();
      result = member.send();
    }
    member.epoch = result.epoch();
    if (fault != Fault.NO_REVOCATION || result.partitions().containsAll(member.owned)) {
      member.owned = result.partitions();
    }
    member.owned.forEach(partition -> noteReader(partition, member.id));
  }

  private void release(FakeWebMember webMember) {
    webMember.release(Map.of());
  }

  private void aSecondPasses(boolean calm) {
    fixture.advance(1_000);
    fixture.finishMatching();
    receiveAndCheck();
    for (FakeConsumer member : consumers) {
      heartbeat(member);
      receiveAndCheck();
    }
    if (calm) {
      webMembers.stream()
          .filter(webMember -> !webMember.assignment.revoking().isEmpty())
          .forEach(this::release);
      receiveAndCheck();
    }
  }

  private void prepareCommit(FakeConsumer member) {
    member.owned.forEach(
        each -> lateCommits.add(new LateCommit(member.claim(), each, turns.get(each))));
  }

  private void commit(LateCommit late) {
    MemberIdAndEpoch claim = late.claim();
    for (FakeConsumer member : consumers) {
      if (fault == Fault.COMMITS_NOT_FENCED && member.owned.contains(late.partition())) {
        claim = member.claim();
      }
    }
    try {
      fixture.commit(claim, late.partition(), random.nextInt(1_000));
    } catch (BrokerException fenced) {
      return;
    }
    assertThat(turns.get(late.partition()))
        .as("a stale commit was accepted")
        .isEqualTo(late.turn());
  }

  private void commit(FakeWebMember webMember) {
    int index = random.nextInt(fixture.topics.partitionsOf(webMember.topicId));
    Map<Integer, Long> offsets = Map.of(index, (long) random.nextInt(1_000));
    if (webMember.assignment.held().contains(index)) {
      webMember.commit(offsets);
    } else {
      GroupCoordinatorFixture.assertRefused(
          ErrorCode.FENCED_MEMBER_EPOCH, () -> webMember.commit(offsets));
    }
  }

  private void receiveAndCheck() {
    for (FakeWebMember webMember : webMembers) {
      webMember.receive();
      heldBy(webMember).forEach(partition -> noteReader(partition, webMember.id));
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
    assertThat(read).hasSize(wanted.stream().mapToInt(fixture.topics::partitionsOf).sum());
  }

  private record Reader(Set<UUID> topics, Collection<PartitionId> partitions) {}

  private List<Reader> readers() {
    List<Reader> readers = new ArrayList<>();
    for (FakeConsumer member : consumers) {
      Set<UUID> topics = new HashSet<>();
      member.topics.forEach(name -> topics.add(fixture.topics.idOf(name)));
      if (!member.pattern.isEmpty()) {
        topics.addAll(List.of(fixture.topics.idOf("a"), fixture.topics.idOf("b")));
      }
      readers.add(new Reader(topics, member.owned));
    }
    webMembers.forEach(
        webMember -> readers.add(new Reader(Set.of(webMember.topicId), heldBy(webMember))));
    return readers;
  }

  private void noteReader(PartitionId partition, String memberId) {
    if (!memberId.equals(lastReader.put(partition, memberId))) {
      turns.merge(partition, 1L, Long::sum);
    }
  }

  private static List<PartitionId> heldBy(FakeWebMember webMember) {
    return webMember.assignment.held().stream()
        .map(index -> new PartitionId(webMember.topicId, index))
        .toList();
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
