package dev.millrace.group.store;

import org.jspecify.annotations.Nullable;

/** One record of the group coordinator's log. A null value is a tombstone. */
public record GroupRecord(String groupId, GroupKey key, @Nullable GroupValue value) {}
