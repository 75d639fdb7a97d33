package dev.millrace.group.store;

import dev.millrace.model.PartitionId;

/** What a record of a group is about. Only the newest record with each key counts. */
public sealed interface GroupKey {
  GroupKey METADATA = new GroupMetadata();
  GroupKey EMPTY_SINCE = new EmptySince();

  /** The group as a whole. */
  record GroupMetadata() implements GroupKey {}

  /** There while the group has no members. */
  record EmptySince() implements GroupKey {}

  record Member(String id) implements GroupKey {}

  record Offset(PartitionId partition) implements GroupKey {}

  /** An offset in a producer's open transaction. */
  record PendingOffset(long producerId, PartitionId partition) implements GroupKey {}

  /** The end of a producer's last transaction. */
  record TxnMarker(long producerId) implements GroupKey {}
}
