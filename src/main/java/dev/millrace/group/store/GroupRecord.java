package dev.millrace.group.store;

import org.jspecify.annotations.Nullable;

/** One record of the coordinator's log. A null value deletes the key. */
public record GroupRecord(String groupId, GroupKey key, @Nullable GroupValue value) {}
