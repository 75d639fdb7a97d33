package dev.millrace.group.consumer;

import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.store.CurrentAssignment;

/** A member of a consumer group: a Kafka consumer or a WebSocket subscription. */
sealed interface ConsumerGroupMember permits KafkaMember, WebMember {
  String id();

  CurrentAssignment assignment();

  /** The member's target has changed, or a partition of its target has become free. */
  void onTargetChanged();

  MemberDescription describe();
}
