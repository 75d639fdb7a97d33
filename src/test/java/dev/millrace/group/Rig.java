package dev.millrace.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.bus.Address;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.coordinator.MemoryShard;
import dev.millrace.coordinator.Quota;
import dev.millrace.group.api.Caller;
import dev.millrace.group.api.Claim;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupRequest.Commit;
import dev.millrace.group.api.GroupRequest.Describe;
import dev.millrace.group.api.GroupRequest.FetchOffsets;
import dev.millrace.group.api.GroupRequest.Leave;
import dev.millrace.group.api.GroupRequest.Rejection;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.core.Rules;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Entry;
import dev.millrace.group.store.GroupLayout;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** A coordinator with a clock, topics and a log in memory. Its one group is "g". */
final class Rig extends MemoryShard<Entry> implements Outbox {
  static final String GROUP = "g";
  static final Caller CALLER = new Caller("client", "127.0.0.1");
  static final long DAY_MS = 86_400_000;

  final FakeTopics topics = new FakeTopics();
  final List<String> reports = new ArrayList<>();
  Coordinator coordinator;
  Quota quota;

  private final Rules rules;
  private final long maxBytes;
  private final Deque<String> patterns = new ArrayDeque<>();
  private long serial;

  /** Settings are given as key, value, key, value, without "groups.". */
  Rig(String... settings) {
    super(new GroupLayout());
    Map<String, String> given = new HashMap<>(Map.of("groups.initial-rebalance-delay-ms", "0"));
    for (int i = 0; i < settings.length; i += 2) {
      given.put("groups." + settings[i], settings[i + 1]);
    }
    Config config = Config.of(given);
    rules = Rules.of(config);
    maxBytes = config.get(Settings.GROUPS_MAX_BYTES).orElse(Long.MAX_VALUE);
    reload();
  }

  @Override
  public void report(String text) {
    reports.add(text);
  }

  @Override
  public void match(String groupId, String pattern) {
    patterns.add(pattern);
  }

  void finishMatching() {
    while (!patterns.isEmpty()) {
      String pattern = patterns.remove();
      coordinator.matched(GROUP, pattern, topics.matching(pattern));
    }
  }

  void reload() {
    patterns.clear();
    quota = new Quota(maxBytes, "groups.max-bytes");
    coordinator =
        new Coordinator(World.of(rules, topics, this, () -> new UUID(0, ++serial)), this, quota);
    log.forEach(coordinator::load);
    coordinator.start();
  }

  void compact() {
    Iterable<Entry> latest = compacted();
    log.clear();
    latest.forEach(log::add);
  }

  void pass(long ms) {
    long stepMs = Math.max(50, ms / 1000);
    for (long left = ms; left > 0; left -= stepMs) {
      moveClock(Math.min(left, stepMs));
      coordinator.tick();
    }
  }

  void topic(String name, int partitions) {
    topics.put(name, partitions);
    coordinator.topicsChanged();
  }

  void deleteTopic(String name) {
    topics.delete(name);
    coordinator.topicsChanged();
  }

  PartitionId partition(String topic, int index) {
    return new PartitionId(topics.idOf(topic), index);
  }

  ConnectionId connect() {
    return new ConnectionId(new Address(1, "kafka-0"), ++serial);
  }

  Claim outsider() {
    return new Claim("", null, -1, connect());
  }

  List<Rejection> commit(Claim claim, PartitionId partition, long offset) {
    List<CommittedOffset> offsets = List.of(CommittedOffset.plain(partition, offset));
    return coordinator.commit(new Commit(GROUP, claim, offsets, Commit.USUAL_RETENTION));
  }

  List<Long> offsets() {
    return coordinator.fetchOffsets(new FetchOffsets(GROUP, outsider(), null)).stream()
        .map(CommittedOffset::offset)
        .toList();
  }

  void leave(String memberId) {
    coordinator.leave(new Leave(GROUP, memberId, null));
  }

  GroupDescription describe() {
    return coordinator.describe(new Describe(GROUP));
  }

  List<String> memberIds() {
    return describe().members().stream().map(MemberDescription::id).toList();
  }

  static Refusal assertRefused(ErrorCode code, ThrowingCallable call) {
    Refusal refusal = catchThrowableOfType(Refusal.class, call);
    assertThat(refusal).as("a refusal with %s", code).isNotNull();
    assertThat(refusal.code()).as(refusal.getMessage()).isEqualTo(code);
    return refusal;
  }
}
