package dev.millrace.metadata;

import dev.millrace.metadata.ControllerRequest.AddPartitions;
import dev.millrace.metadata.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.ControllerRequest.CreateTopic;
import dev.millrace.metadata.ControllerRequest.DeleteTopic;
import dev.millrace.metadata.ControllerRequest.ReserveProducerIds;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Supplier;

/** Decides changes to the metadata. It does no I/O, and changes nothing itself. */
public final class Controller {
  /** What to store, and the answer to give once it is stored. */
  record Decision<R>(List<Change> changes, R answer) {}

  private final int node;
  private final int defaultPartitions;
  private final int maxPartitions;
  private final Supplier<UUID> newIds;

  public Controller(int node, int defaultPartitions, int maxPartitions, Supplier<UUID> newIds) {
    this.node = node;
    this.defaultPartitions = defaultPartitions;
    this.maxPartitions = maxPartitions;
    this.newIds = newIds;
  }

  List<Change> start(Metadata metadata) {
    if (metadata.isFormed()) {
      return List.of(new Change.NodeStarted(node));
    }
    var keepForever = new TopicSettings(Map.of(TopicSetting.RETENTION_MS.key(), "-1"));
    var groups = new Topic(newIds.get(), Topic.GROUPS, place(Topic.GROUPS_PARTITIONS), keepForever);
    return List.of(new Change.ClusterFormed(newIds.get()), new Change.TopicCreated(groups));
  }

  Decision<Topic> create(Metadata metadata, CreateTopic request) {
    if (metadata.find(request.name()) != null) {
      throw new Refusal(
          ErrorCode.TOPIC_ALREADY_EXISTS, "Topic '" + request.name() + "' already exists.");
    }
    TopicNames.check(request.name());
    TopicSettings settings = TopicSettings.DEFAULTS.with(request.settings());
    var topic = new Topic(newIds.get(), request.name(), placeNew(metadata, request), settings);
    return unlessDryRun(request.dryRun(), new Change.TopicCreated(topic), topic);
  }

  Decision<Topic> addPartitions(Metadata metadata, AddPartitions request) {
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
    List<Placement> added = assignment == null ? place(count) : assigned(assignment);
    List<Placement> all = new ArrayList<>(topic.partitions());
    all.addAll(added);
    return unlessDryRun(
        request.dryRun(), new Change.PartitionsAdded(topic.id(), added), topic.withPartitions(all));
  }

  Decision<Topic> changeSettings(Metadata metadata, ChangeSettings request) {
    Topic topic = changeable(metadata, request.topicId());
    TopicSettings base = request.replace() ? TopicSettings.DEFAULTS : topic.settings();
    TopicSettings settings = base.with(request.changes());
    return unlessDryRun(
        request.dryRun(),
        new Change.SettingsChanged(topic.id(), settings),
        topic.withSettings(settings));
  }

  Decision<Topic> delete(Metadata metadata, DeleteTopic request) {
    Topic topic = changeable(metadata, request.topicId());
    return new Decision<>(List.of(new Change.TopicDeleted(topic.id())), topic);
  }

  Decision<Long> reserve(Metadata metadata, ReserveProducerIds request) {
    long first = metadata.nextProducerId();
    return new Decision<>(List.of(new Change.ProducerIdsReserved(first + request.count())), first);
  }

  private List<Placement> placeNew(Metadata metadata, CreateTopic request) {
    if (!request.assignment().isEmpty()) {
      if (request.partitions() != null || request.replicas() != null) {
        throw new Refusal(
            ErrorCode.INVALID_REQUEST,
            "Give an assignment or the numbers of partitions and replicas, not both");
      }
      requireRoom(metadata, request.assignment().size());
      return assigned(request.assignment());
    }
    int replicas = Objects.requireNonNullElse(request.replicas(), 1);
    if (replicas != 1) {
      throw new Refusal(
          ErrorCode.INVALID_REPLICATION_FACTOR,
          "A topic cannot have " + replicas + " replicas on 1 node");
    }
    int partitions = Objects.requireNonNullElse(request.partitions(), defaultPartitions);
    if (partitions < 1) {
      throw new Refusal(
          ErrorCode.INVALID_PARTITIONS, "A topic needs 1 partition or more, not " + partitions);
    }
    requireRoom(metadata, partitions);
    return place(partitions);
  }

  private List<Placement> place(int partitions) {
    return Collections.nCopies(partitions, Placement.on(List.of(node)));
  }

  private List<Placement> assigned(List<List<Integer>> assignment) {
    for (List<Integer> nodes : assignment) {
      if (!nodes.equals(List.of(node))) {
        throw new Refusal(
            ErrorCode.INVALID_REPLICA_ASSIGNMENT,
            "A partition cannot be on nodes " + nodes + ": the only node is " + node);
      }
    }
    return place(assignment.size());
  }

  private void requireRoom(Metadata metadata, int added) {
    if ((long) metadata.partitionCount() - Topic.GROUPS_PARTITIONS + added > maxPartitions) {
      throw new Refusal(
          ErrorCode.POLICY_VIOLATION,
          "%d more partitions would exceed topics.max-partitions, which is %d"
              .formatted(added, maxPartitions));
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

  private static Decision<Topic> unlessDryRun(boolean dryRun, Change change, Topic answer) {
    return new Decision<>(dryRun ? List.of() : List.of(change), answer);
  }
}
