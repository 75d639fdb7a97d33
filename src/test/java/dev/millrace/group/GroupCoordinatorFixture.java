package dev.millrace.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.bus.Address;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.coordinator.InMemoryShardHost;
import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.group.api.ClientInfo;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupRequest.CommitOffsets;
import dev.millrace.group.api.GroupRequest.DescribeGroup;
import dev.millrace.group.api.GroupRequest.FetchOffsets;
import dev.millrace.group.api.GroupRequest.LeaveGroup;
import dev.millrace.group.api.GroupRequest.PartitionError;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.group.common.GroupContext;
import dev.millrace.group.common.GroupCoordinatorConfig;
import dev.millrace.group.store.GroupRecord;
import dev.millrace.group.store.GroupRecordSerde;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** A coordinator with a clock, topics and a log in memory. Its one group is "g". */
final class GroupCoordinatorFixture extends InMemoryShardHost<GroupRecord> implements GroupEffects {
  static final String GROUP = "g";
  static final ClientInfo CLIENT = new ClientInfo("client", "127.0.0.1");
  static final long DAY_MS = 86_400_000;

  final FakeTopics topics = new FakeTopics();
  final List<String> reports = new ArrayList<>();
  GroupCoordinator coordinator;
  MemoryQuota quota;

  private final GroupCoordinatorConfig groupConfig;
  private final long maxBytes;
  private final Deque<String> patterns = new ArrayDeque<>();
  private long serial;

  /** Settings are given as key, value, key, value, without "groups.". */
  GroupCoordinatorFixture(String... settings) {
    super(new GroupRecordSerde());
    Map<String, String> given = new HashMap<>(Map.of("groups.initial-rebalance-delay-ms", "0"));
    for (int i = 0; i < settings.length; i += 2) {
      given.put("groups." + settings[i], settings[i + 1]);
    }
    Config config = Config.of(given);
    groupConfig = GroupCoordinatorConfig.of(config);
    maxBytes = config.get(Settings.GROUPS_MAX_BYTES).orElse(Long.MAX_VALUE);
    reload();
  }

  @Override
  public void logInfo(String text) {
    reports.add(text);
  }

  @Override
  public void resolvePattern(String groupId, String pattern) {
    patterns.add(pattern);
  }

  void finishMatching() {
    while (!patterns.isEmpty()) {
      String pattern = patterns.remove();
      coordinator.onPatternResolved(GROUP, pattern, topics.matching(pattern));
    }
  }

  void reload() {
    reload(shard -> log.forEach(shard::replay));
  }

  void reloadWithout(int fromIndex, int toIndex) {
    reload(shard -> replayWithout(fromIndex, toIndex, shard));
  }

  private void reload(Consumer<GroupCoordinator> replay) {
    patterns.clear();
    quota = new MemoryQuota(maxBytes, "groups.max-bytes");
    coordinator =
        new GroupCoordinator(
            GroupContext.of(groupConfig, topics, this, () -> new UUID(0, ++serial)), this, quota);
    replay.accept(coordinator);
    coordinator.onLoaded();
  }

  void compact() {
    Iterable<GroupRecord> latest = compacted();
    log.clear();
    latest.forEach(log::add);
  }

  void advance(long ms) {
    long stepMs = Math.max(50, ms / 1000);
    for (long left = ms; left > 0; left -= stepMs) {
      advanceClock(Math.min(left, stepMs));
      coordinator.tick();
    }
  }

  void topic(String name, int partitions) {
    topics.put(name, partitions);
    coordinator.onTopicsChanged();
  }

  void deleteTopic(String name) {
    topics.delete(name);
    coordinator.onTopicsChanged();
  }

  PartitionId partition(String topic, int index) {
    return new PartitionId(topics.idOf(topic), index);
  }

  ConnectionId connect() {
    return new ConnectionId(new Address(1, "kafka-0"), ++serial);
  }

  MemberIdAndEpoch nonMember() {
    return new MemberIdAndEpoch("", null, -1, connect());
  }

  List<PartitionError> commit(MemberIdAndEpoch claim, PartitionId partition, long offset) {
    List<CommittedOffset> offsets = List.of(CommittedOffset.plain(partition, offset));
    return coordinator.commitOffsets(
        new CommitOffsets(GROUP, claim, offsets, CommitOffsets.DEFAULT_RETENTION));
  }

  List<Long> offsets() {
    return coordinator.fetchOffsets(new FetchOffsets(GROUP, nonMember(), null)).stream()
        .map(CommittedOffset::offset)
        .toList();
  }

  void leave(String memberId) {
    coordinator.leaveGroup(new LeaveGroup(GROUP, memberId, null));
  }

  GroupDescription describe() {
    return coordinator.describeGroup(new DescribeGroup(GROUP));
  }

  List<String> memberIds() {
    return describe().members().stream().map(MemberDescription::id).toList();
  }

  static BrokerException assertRefused(ErrorCode code, ThrowingCallable call) {
    BrokerException error = catchThrowableOfType(BrokerException.class, call);
    assertThat(error).as("a refusal with %s", code).isNotNull();
    assertThat(error.code()).as(error.getMessage()).isEqualTo(code);
    return error;
  }
}
