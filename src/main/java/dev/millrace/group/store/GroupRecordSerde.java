package dev.millrace.group.store;

import dev.millrace.coordinator.CoordinatorRecordSerde;
import dev.millrace.record.Message;
import org.jspecify.annotations.Nullable;

/** The groups' entries, as their log is told of them. */
public final class GroupRecordSerde implements CoordinatorRecordSerde<GroupRecord> {
  private record CompactionKey(String groupId, GroupKey key) {}

  @Override
  public Message encode(GroupRecord record, long nowMs) {
    return GroupRecordCodec.encode(record, nowMs);
  }

  @Override
  public GroupRecord decode(byte @Nullable [] key, byte @Nullable [] value) {
    return GroupRecordCodec.decode(key, value);
  }

  @Override
  public Object compactionKey(GroupRecord record) {
    return new CompactionKey(record.groupId(), record.key());
  }

  @Override
  public boolean isTombstone(GroupRecord record) {
    return record.value() == null;
  }
}
