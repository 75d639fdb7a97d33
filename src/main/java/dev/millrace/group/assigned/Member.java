package dev.millrace.group.assigned;

import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.store.Holding;

/** A member of a broker-assigned group, of either kind. */
sealed interface Member permits KafkaMember, WebMember {
  String id();

  Holding holding();

  /** Its target has changed, or a partition of its target has become free. */
  void nudge();

  MemberDescription describe();
}
