package dev.millrace.group.store;

import dev.millrace.model.PartitionId;

/** What a record of a group is about. Only the newest record with each key counts. */
public sealed interface Key {
  Key HEAD = new Head();
  Key VACANCY = new Vacancy();

  /** The group as a whole. */
  record Head() implements Key {}

  /** There while the group has no members. */
  record Vacancy() implements Key {}

  record Member(String id) implements Key {}

  record Offset(PartitionId partition) implements Key {}

  /** An offset in a producer's open transaction. */
  record Pending(long producerId, PartitionId partition) implements Key {}

  /** The end of a producer's last transaction. */
  record Marker(long producerId) implements Key {}
}
