package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.PartitionEnd;
import dev.millrace.metadata.PartitionIncreases;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.metadata.controller.ControllerRequest.AddPartitions;
import dev.millrace.metadata.controller.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.controller.ControllerRequest.CreateTopic;
import dev.millrace.metadata.controller.ControllerRequest.DeleteTopic;
import dev.millrace.metadata.settings.TopicSetting;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Creates, grows, configures and deletes topics. A rejected request leaves the delta unchanged. */
final class TopicControl {
  /** Enough to go from 1 partition to 700 one by one, or to raise 10,000 by a few 25 times. */
  private static final int MAX_RECORDED_ENDS = 250_000;

  private final ControllerLimits limits;
  private final Supplier<UUID> newIds;

  TopicControl(ControllerLimits limits, Supplier<UUID> newIds) {
    this.limits = limits;
    this.newIds = newIds;
  }

  Topic create(MetadataDelta delta, CreateTopic request) {
    Metadata metadata = delta.metadata();
    if (metadata.find(request.name()) != null) {
      throw new BrokerException(
          ErrorCode.TOPIC_ALREADY_EXISTS, "Topic '" + request.name() + "' already exists.");
    }
    TopicNames.check(request.name());
    TopicSettings settings = TopicSettings.DEFAULTS.with(request.settings());
    var topic = new Topic(newIds.get(), request.name(), placeNew(metadata, request), settings);
    if (!request.dryRun()) {
      delta.apply(new MetadataChange.TopicCreated(topic));
      PlacementControl.setPlacement(delta, topic.id(), placementOf(request));
    }
    return topic;
  }

  /** {@code ends} are those of the topic's partitions, and may be left out in a dry run. */
  Topic addPartitions(
      MetadataDelta delta, AddPartitions request, List<PartitionEnd> ends, long nowMs) {
    Metadata metadata = delta.metadata();
    Topic topic = requireUserTopic(metadata, request.topicId());
    int currentCount = topic.partitions().size();
    if (request.total() <= currentCount) {
      throw new BrokerException(
          ErrorCode.INVALID_PARTITIONS,
          "Topic %s already has %d partition(s), and the number can only grow"
              .formatted(topic.name(), currentCount));
    }
    int count = request.total() - currentCount;
    checkPartitionLimit(metadata, count);
    List<List<Integer>> assignment = request.assignment();
    if (assignment != null && assignment.size() != count) {
      throw new BrokerException(
          ErrorCode.INVALID_REPLICA_ASSIGNMENT,
          "%d partition(s) are added, but %d are assigned".formatted(count, assignment.size()));
    }
    List<PartitionState> added =
        assignment == null
            ? place(metadata, topic.partitions(), count, topic.replicas())
            : assigned(metadata, assignment, topic.replicas());
    boolean movesKeys = ends.stream().anyMatch(PartitionEnd::holdsRecords);
    if (movesKeys) {
      checkRekeying(topic.withSettings(topic.settings().with(request.assumedSettings())));
    }
    if (!request.dryRun()) {
      if (movesKeys) {
        delta.apply(
            new MetadataChange.IncreaseRecorded(
                topic.id(),
                new PartitionIncreases.Increase(
                    ends.stream().map(PartitionEnd::endOffset).toList(), nowMs)));
      }
      delta.apply(new MetadataChange.PartitionsAdded(topic.id(), added));
      if (assignment != null) {
        PlacementControl.setPlacement(delta, topic.id(), Placement.GIVEN_NODES);
      }
    }
    return topic.withPartitions(
        Stream.concat(topic.partitions().stream(), added.stream()).toList());
  }

  Topic changeSettings(MetadataDelta delta, ChangeSettings request) {
    Topic topic = delta.metadata().require(request.topicId());
    TopicSettings base = request.replace() ? TopicSettings.DEFAULTS : topic.settings();
    TopicSettings settings = base.with(request.changes());
    if (topic.name().equals(Topic.AUDIT)
        || !settings.hasSameValuesAs(topic.settings())
        || settings.minIsr(topic.replicas()) != topic.settings().minIsr(topic.replicas())) {
      requireUserTopic(delta.metadata(), topic.id());
    }
    if (!request.dryRun()) {
      delta.apply(new MetadataChange.SettingsChanged(topic.id(), settings));
      // A lower min.insync.replicas can let commits go on, which empties the ELR.
      for (int index = 0; index < topic.partitions().size(); index++) {
        PartitionChangeBuilder.change(delta, topic.partition(index), builder -> {});
      }
    }
    return topic.withSettings(settings);
  }

  Topic delete(MetadataDelta delta, DeleteTopic request) {
    Topic topic = requireUserTopic(delta.metadata(), request.topicId());
    delta.apply(new MetadataChange.TopicDeleted(topic.id()));
    return topic;
  }

  private static Placement placementOf(CreateTopic request) {
    if (!request.assignment().isEmpty()) {
      return Placement.GIVEN_NODES;
    }
    return request.replicas() == null ? Placement.DEFAULT_COUNT : Placement.GIVEN_COUNT;
  }

  private List<PartitionState> placeNew(Metadata metadata, CreateTopic request) {
    List<List<Integer>> assignment = request.assignment();
    if (!assignment.isEmpty()) {
      if (request.partitions() != null || request.replicas() != null) {
        throw new BrokerException(
            ErrorCode.INVALID_REQUEST,
            "Give an assignment or the numbers of partitions and replicas, not both");
      }
      checkTopicLimits(metadata, assignment.size());
      return assigned(metadata, assignment, assignment.get(0).size());
    }
    int partitions = Objects.requireNonNullElse(request.partitions(), limits.defaultPartitions());
    if (partitions < 1) {
      throw new BrokerException(
          ErrorCode.INVALID_PARTITIONS, "A topic needs 1 partition or more, not " + partitions);
    }
    checkTopicLimits(metadata, partitions);
    int replicas =
        Objects.requireNonNullElse(
            request.replicas(), metadata.defaultReplicas(limits.configuredNodes()));
    return place(metadata, List.of(), partitions, replicas);
  }

  static List<PartitionState> place(
      Metadata metadata, List<PartitionState> existing, int partitions, int replicas) {
    var placer = new ReplicaPlacer(metadata, existing);
    placer.requireNodes(replicas);
    List<Integer> up = metadata.upNodes();
    return placer.place(partitions, replicas).stream()
        .map(nodes -> PartitionChangeBuilder.newPartition(nodes, up))
        .toList();
  }

  private static List<PartitionState> assigned(
      Metadata metadata, List<List<Integer>> assignment, int replicas) {
    var placer = new ReplicaPlacer(metadata.withoutTopics(), List.of());
    for (List<Integer> nodes : assignment) {
      placer.check(nodes);
      if (nodes.size() != replicas) {
        throw new BrokerException(
            ErrorCode.INVALID_REPLICA_ASSIGNMENT,
            "Each of the topic's partitions needs " + replicas + " replica(s)");
      }
    }
    List<Integer> up = metadata.upNodes();
    return assignment.stream()
        .map(nodes -> PartitionChangeBuilder.newPartition(List.copyOf(nodes), up))
        .toList();
  }

  private static void checkRekeying(Topic topic) {
    if (topic.settings().compacts() && !topic.settings().allowsRekeying()) {
      throw new BrokerException(
          ErrorCode.INVALID_PARTITIONS,
          ("Topic %s is compacted and holds records. More partitions would move its keys, and Kafka consumers would"
                  + " then get old and deleted values for good. Copy it to a new topic with more partitions, or"
                  + " set %s=true on it to go ahead")
              .formatted(topic.name(), TopicSetting.PARTITIONS_ALLOW_REKEYING.key()));
    }
    if (topic.increases().all().stream().mapToInt(each -> each.ends().size()).sum()
        > MAX_RECORDED_ENDS) {
      throw new BrokerException(
          ErrorCode.INVALID_PARTITIONS,
          "Topic %s has gained partitions %d times, which is all that can be recorded; copy it to a new topic"
              .formatted(topic.name(), topic.increases().count()));
    }
  }

  private void checkTopicLimits(Metadata metadata, int partitions) {
    if (metadata.userTopicCount() >= limits.maxTopics()) {
      throw new BrokerException(
          ErrorCode.POLICY_VIOLATION,
          "Another topic would exceed topics.max, which is " + limits.maxTopics());
    }
    checkPartitionLimit(metadata, partitions);
  }

  private void checkPartitionLimit(Metadata metadata, int added) {
    if ((long) metadata.partitionCount() + added > limits.maxPartitions()) {
      throw new BrokerException(
          ErrorCode.POLICY_VIOLATION,
          "%d more partitions would exceed topics.max-partitions, which is %d"
              .formatted(added, limits.maxPartitions()));
    }
  }

  private static Topic requireUserTopic(Metadata metadata, UUID topicId) {
    Topic topic = metadata.require(topicId);
    if (topic.isInternal()) {
      throw new BrokerException(
          ErrorCode.POLICY_VIOLATION,
          topic.name()
              + " is internal, and cannot be changed"
              + (topic.name().equals(Topic.AUDIT)
                  ? "; audit.retention-ms in the config sets its retention"
                  : ""));
    }
    return topic;
  }
}
