package dev.millrace.metadata;

import dev.millrace.metadata.ControllerRequest.AddPartitions;
import dev.millrace.metadata.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.ControllerRequest.CreateTopic;
import dev.millrace.metadata.ControllerRequest.DeleteTopic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Creating, growing, configuring and deleting topics. A refusal leaves the revision as it was. */
final class TopicRules {
  private final Controller.Limits limits;
  private final Supplier<UUID> newIds;

  TopicRules(Controller.Limits limits, Supplier<UUID> newIds) {
    this.limits = limits;
    this.newIds = newIds;
  }

  Topic create(Revision revision, CreateTopic request) {
    Metadata metadata = revision.metadata();
    if (metadata.find(request.name()) != null) {
      throw new Refusal(
          ErrorCode.TOPIC_ALREADY_EXISTS, "Topic '" + request.name() + "' already exists.");
    }
    TopicNames.check(request.name());
    TopicSettings settings = TopicSettings.DEFAULTS.with(request.settings());
    var topic = new Topic(newIds.get(), request.name(), placeNew(metadata, request), settings);
    if (!request.dryRun()) {
      revision.apply(new Change.TopicCreated(topic));
    }
    return topic;
  }

  Topic createCoordinatorLog(Revision revision, String name, int partitions, int replicas) {
    // Small segments, because the one that takes appends is not compacted, and is loaded whole.
    var compacted =
        new TopicSettings(
            Map.of(
                TopicSetting.CLEANUP_POLICY.key(), "compact",
                TopicSetting.SEGMENT_BYTES.key(), String.valueOf(1 << 20),
                TopicSetting.DELETE_RETENTION_MS.key(),
                    String.valueOf(Topic.INTERNAL_TOMBSTONE_MS)));
    List<Placement> placed = place(revision.metadata(), List.of(), partitions, replicas);
    var topic = new Topic(newIds.get(), name, placed, compacted);
    revision.apply(new Change.TopicCreated(topic));
    return topic;
  }

  Topic addPartitions(Revision revision, AddPartitions request) {
    Metadata metadata = revision.metadata();
    Topic topic = changeable(metadata, request.topicId());
    int now = topic.partitions().size();
    if (request.total() <= now) {
      throw new Refusal(
          ErrorCode.INVALID_PARTITIONS,
          "Topic %s already has %d partition(s), and the number can only grow"
              .formatted(topic.name(), now));
    }
    int count = request.total() - now;
    requireRoom(metadata, count);
    List<List<Integer>> assignment = request.assignment();
    if (assignment != null && assignment.size() != count) {
      throw new Refusal(
          ErrorCode.INVALID_REPLICA_ASSIGNMENT,
          "%d partition(s) are added, but %d are assigned".formatted(count, assignment.size()));
    }
    List<Placement> added =
        assignment == null
            ? place(metadata, topic.partitions(), count, topic.replicas())
            : assigned(metadata, assignment, topic.replicas());
    if (!request.dryRun()) {
      revision.apply(new Change.PartitionsAdded(topic.id(), added));
    }
    return topic.withPartitions(
        Stream.concat(topic.partitions().stream(), added.stream()).toList());
  }

  Topic changeSettings(Revision revision, ChangeSettings request) {
    // How soon a coordinator's log is flushed is the operator's choice. The rest of it is not.
    boolean onlyFlushing =
        !request.replace()
            && request.changes().stream()
                .allMatch(change -> change.key().equals(TopicSetting.FLUSH_MESSAGES.key()));
    Topic topic =
        onlyFlushing
            ? revision.metadata().require(request.topicId())
            : changeable(revision.metadata(), request.topicId());
    TopicSettings base = request.replace() ? TopicSettings.DEFAULTS : topic.settings();
    TopicSettings settings = base.with(request.changes());
    if (!request.dryRun()) {
      revision.apply(new Change.SettingsChanged(topic.id(), settings));
      // A lower min.insync.replicas can let commits go on, which ends others' eligibility.
      for (int index = 0; index < topic.partitions().size(); index++) {
        revision.place(topic.partition(index), steps -> {});
      }
    }
    return topic.withSettings(settings);
  }

  Topic delete(Revision revision, DeleteTopic request) {
    Topic topic = changeable(revision.metadata(), request.topicId());
    revision.apply(new Change.TopicDeleted(topic.id()));
    return topic;
  }

  private List<Placement> placeNew(Metadata metadata, CreateTopic request) {
    List<List<Integer>> assignment = request.assignment();
    if (!assignment.isEmpty()) {
      if (request.partitions() != null || request.replicas() != null) {
        throw new Refusal(
            ErrorCode.INVALID_REQUEST,
            "Give an assignment or the numbers of partitions and replicas, not both");
      }
      requireRoomForTopic(metadata, assignment.size());
      return assigned(metadata, assignment, assignment.get(0).size());
    }
    int partitions = Objects.requireNonNullElse(request.partitions(), limits.defaultPartitions());
    if (partitions < 1) {
      throw new Refusal(
          ErrorCode.INVALID_PARTITIONS, "A topic needs 1 partition or more, not " + partitions);
    }
    requireRoomForTopic(metadata, partitions);
    int replicas =
        Objects.requireNonNullElse(
            request.replicas(), metadata.defaultReplicas(limits.configuredNodes()));
    return place(metadata, List.of(), partitions, replicas);
  }

  private static List<Placement> place(
      Metadata metadata, List<Placement> existing, int partitions, int replicas) {
    var placer = new Placer(metadata, existing);
    placer.requireNodes(replicas);
    List<Integer> up = metadata.upNodes();
    return placer.place(partitions, replicas).stream()
        .map(nodes -> Placing.fresh(nodes, up))
        .toList();
  }

  private static List<Placement> assigned(
      Metadata metadata, List<List<Integer>> assignment, int replicas) {
    var placer = new Placer(metadata.withoutTopics(), List.of());
    for (List<Integer> nodes : assignment) {
      placer.check(nodes);
      if (nodes.size() != replicas) {
        throw new Refusal(
            ErrorCode.INVALID_REPLICA_ASSIGNMENT,
            "Each of the topic's partitions needs " + replicas + " replica(s)");
      }
    }
    List<Integer> up = metadata.upNodes();
    return assignment.stream().map(nodes -> Placing.fresh(List.copyOf(nodes), up)).toList();
  }

  private void requireRoomForTopic(Metadata metadata, int partitions) {
    if (metadata.topics().size() >= limits.maxTopics()) {
      throw new Refusal(
          ErrorCode.POLICY_VIOLATION,
          "Another topic would exceed topics.max, which is " + limits.maxTopics());
    }
    requireRoom(metadata, partitions);
  }

  private void requireRoom(Metadata metadata, int added) {
    if ((long) metadata.partitionCount() + added > limits.maxPartitions()) {
      throw new Refusal(
          ErrorCode.POLICY_VIOLATION,
          "%d more partitions would exceed topics.max-partitions, which is %d"
              .formatted(added, limits.maxPartitions()));
    }
  }

  private static Topic changeable(Metadata metadata, UUID topicId) {
    Topic topic = metadata.require(topicId);
    if (topic.isInternal()) {
      throw new Refusal(
          ErrorCode.POLICY_VIOLATION, topic.name() + " is internal, and cannot be changed");
    }
    return topic;
  }
}
