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
}
