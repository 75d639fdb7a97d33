package dev.millrace.group.consumer;

import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.store.CurrentAssignment;

/** A member of a broker-assigned group, of either kind. */
sealed interface ConsumerGroupMember permits KafkaMember, WebMember {
  String id();

  CurrentAssignment assignment();

  /** Its target has changed, or a partition of its target has become free. */
  void onTargetChanged();

  MemberDescription describe();
}
