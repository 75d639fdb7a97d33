package dev.millrace.group.store;

import dev.millrace.model.PartitionId;

/** A record's key within its group. Only the newest record with each key counts. */
public sealed interface GroupKey {
  GroupKey METADATA = new GroupMetadata();
  GroupKey EMPTY_SINCE = new EmptySince();

  /** The group as a whole. */
  record GroupMetadata() implements GroupKey {}

  /** Present while the group has no members. */
  record EmptySince() implements GroupKey {}

  record Member(String id) implements GroupKey {}

  record Offset(PartitionId partition) implements GroupKey {}

  /** An offset in a producer's open transaction. */
  record PendingOffset(long producerId, PartitionId partition) implements GroupKey {}

  /** The marker of a producer's last transaction. */
  record TxnMarker(long producerId) implements GroupKey {}
}
