package dev.millrace.group.store;

import dev.millrace.coordinator.Layout;
import dev.millrace.record.Message;
import org.jspecify.annotations.Nullable;

/** The groups' entries, as their log is told of them. */
public final class GroupLayout implements Layout<Entry> {
  private record Subject(String groupId, Key key) {}

  @Override
  public Message encode(Entry entry, long nowMs) {
    return EntryCodec.encode(entry, nowMs);
  }

  @Override
  public Entry decode(byte @Nullable [] key, byte @Nullable [] value) {
    return EntryCodec.decode(key, value);
  }

  @Override
  public Object subjectOf(Entry entry) {
    return new Subject(entry.groupId(), entry.key());
  }

  @Override
  public boolean isTombstone(Entry entry) {
    return entry.value() == null;
  }
}
