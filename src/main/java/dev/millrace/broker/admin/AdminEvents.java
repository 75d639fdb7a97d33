package dev.millrace.broker.admin;

import dev.millrace.audit.AuditEvent;
import dev.millrace.audit.Outcome;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerRequest;
import dev.millrace.metadata.controller.ControllerRequest.AddPartitions;
import dev.millrace.metadata.controller.ControllerRequest.BalancePlan;
import dev.millrace.metadata.controller.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.controller.ControllerRequest.CreateTopic;
import dev.millrace.metadata.controller.ControllerRequest.DeleteTopic;
import dev.millrace.metadata.controller.ControllerRequest.ElectLeader;
import dev.millrace.metadata.controller.ControllerRequest.ReassignPartition;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import java.util.UUID;

/** Describes changes to topics and partitions for the audit trail. */
final class AdminEvents {
  private AdminEvents() {}

  /** Names settings without their values, which may be anything until they have been accepted. */
  static AuditEvent attempt(Principal principal, ControllerRequest<?> request, Metadata before) {
    if (request instanceof CreateTopic create) {
      return AuditEvent.of(principal, "topic.create", "topic:" + create.name())
          .dryRunIf(create.dryRun());
    } else if (request instanceof AddPartitions add) {
      return on(principal, "topic.alter", add.topicId(), before)
          .dryRunIf(add.dryRun())
          .with("partitions", add.total());
    } else if (request instanceof ChangeSettings change) {
      return on(principal, "topic.alter-configs", change.topicId(), before)
          .dryRunIf(change.dryRun())
          .with("keys", change.changes().stream().map(SettingChange::key).toList());
    } else if (request instanceof DeleteTopic delete) {
      return on(principal, "topic.delete", delete.topicId(), before);
    } else if (request instanceof ElectLeader elect) {
      return on(principal, "partition.elect", elect.partition(), before)
          .with("unclean", elect.unclean());
    } else if (request instanceof ReassignPartition move) {
      String action = move.replicas() == null ? "partition.cancel-move" : "partition.move";
      return on(principal, action, move.partition(), before).with("replicas", move.replicas());
    }
    return AuditEvent.of(principal, "cluster.alter", AuditEvent.CLUSTER);
  }

  static AuditEvent accepted(
      AuditEvent attempt, ControllerRequest<Topic> request, Metadata before, Topic after) {
    if (request instanceof CreateTopic) {
      return attempt
          .with("partitions", after.partitions().size())
          .with("replicas", after.replicas())
          .with("settings", after.settings().overrides());
    } else if (request instanceof ChangeSettings) {
      Topic earlier = before.find(after.id());
      return attempt
          .with("settings", after.settings().overrides())
          .with("before", earlier == null ? null : earlier.settings().overrides());
    }
    return attempt;
  }

  static AuditEvent planned(AuditEvent attempt, BalancePlan plan) {
    AuditEvent planned =
        attempt.with(
            "moves",
            plan.moves().stream()
                .map(move -> move.topic() + "-" + move.partition() + " to " + move.to())
                .toList());
    return attempt.outcome() == Outcome.DONE ? planned.doneIf(!plan.moves().isEmpty()) : planned;
  }

  private static AuditEvent on(
      Principal principal, String action, PartitionId partition, Metadata metadata) {
    return on(principal, action, partition.topicId(), metadata)
        .with("partition", partition.index());
  }

  private static AuditEvent on(Principal principal, String action, UUID topic, Metadata metadata) {
    return AuditEvent.of(principal, action, "topic:" + metadata.nameOrId(topic));
  }
}
