package dev.millrace.partition;

import dev.millrace.bus.RpcEndpoint;
import dev.millrace.log.LogStore;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MissingLeader;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.metadata.progress.ReplicaMark;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.StartupException;
import dev.millrace.partition.follower.ReplicaFetcherManager;
import dev.millrace.partition.leader.AppendScheduler;
import dev.millrace.partition.leader.IdempotencyKeyQuota;
import dev.millrace.partition.leader.PartitionLeader;
import dev.millrace.partition.producer.ProducerStateManager;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaContext;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens, configures and deletes one verticle's replicas as the metadata changes. */
final class ReplicaManager {
  private static final Logger LOG = LoggerFactory.getLogger(ReplicaManager.class);

  private final Predicate<PartitionId> isOnThisLoop;
  private final TopicFolders folders;
  private final NodeProgress progress;
  private final LogStore store;
  private final ReplicaContext context;
  private final RpcEndpoint rpc;
  private final AppendScheduler appendScheduler;
  private final IdempotencyKeyQuota keyQuota;
  private final ReplicaFetcherManager fetchers;
  private final Map<UUID, Topic> topics = new HashMap<>();
  private final Map<PartitionId, Future<Partition>> partitions = new HashMap<>();

  /**
   * A replica that is reassigned away and back must not be opened while its folder is being
   * deleted.
   */
  private final Map<PartitionId, Future<?>> deleting = new HashMap<>();

  private final Set<PartitionId> failedToOpen = new HashSet<>();
  private @Nullable Metadata appliedMetadata;
  private boolean stopping;

  ReplicaManager(
      Predicate<PartitionId> isOnThisLoop,
      TopicFolders folders,
      NodeProgress progress,
      LogStore store,
      ReplicaContext context,
      RpcEndpoint rpc,
      ReplicaFetcherManager fetchers,
      IdempotencyKeyQuota keyQuota) {
    this.isOnThisLoop = isOnThisLoop;
    this.folders = folders;
    this.progress = progress;
    this.store = store;
    this.context = context;
    this.rpc = rpc;
    this.keyQuota = keyQuota;
    appendScheduler = new AppendScheduler(context.loop());
    this.fetchers = fetchers;
  }

  /** Fails only if the node must not start. Any other log that cannot be opened stays offline. */
  Future<Void> openAll() {
    applyMetadata();
    List<Future<Partition>> all = List.copyOf(partitions.values());
    return Future.join(all)
        .transform(
            unused ->
                all.stream()
                    .map(Future::cause)
                    .filter(StartupException.class::isInstance)
                    .findAny()
                    .map(Future::<Void>failedFuture)
                    .orElseGet(Future::succeededFuture));
  }

  /**
   * Applies the latest metadata. Every request calls this first, so that none is ahead of the
   * replicas.
   */
  @SuppressWarnings("ReferenceEquality") // Whatever changes is a new object.
  void applyMetadata() {
    Metadata metadata = context.view().current();
    if (metadata == appliedMetadata || stopping) {
      return;
    }
    appliedMetadata = metadata;
    for (Topic known : List.copyOf(topics.values())) {
      if (metadata.find(known.id()) == null) {
        delete(known);
      }
    }
    for (Topic topic : metadata.topics()) {
      if (topics.put(topic.id(), topic) != topic) {
        onThisLoop(topic).forEach(id -> applyTopic(topic, id));
      }
    }
    rpc.failCallsTo(node -> !metadata.isUp(node));
  }

  /** Runs the action once this node's replica is open. */
  <R> Future<R> whenOpen(PartitionId id, Function<Partition, Future<R>> action) {
    applyMetadata();
    Future<Partition> partition = partitions.get(id);
    if (partition != null && !partition.isComplete()) {
      return partition.transform(unused -> whenOpen(id, action));
    }
    try {
      return action.apply(requireOpen(id));
    } catch (BrokerException error) {
      return Future.failedFuture(error);
    }
  }

  /** Completes or fails once none of these partitions is still being opened. */
  Future<?> whenNotOpening(Stream<PartitionId> ids) {
    applyMetadata();
    List<Future<Partition>> opening =
        ids.map(partitions::get).filter(each -> each != null && !each.isComplete()).toList();
    return opening.isEmpty() ? Future.succeededFuture() : Future.join(opening);
  }

  PartitionLeader requireLeader(PartitionId id, int epoch) {
    return requireOpen(id).requireLeader(epoch);
  }

  void forEachOpen(Consumer<Partition> action) {
    for (Future<Partition> partition : partitions.values()) {
      if (partition.succeeded()) {
        action.accept(partition.result());
      }
    }
  }

  /** A log may have failed to open for lack of disk space or file handles. */
  void reopenFailed() {
    for (PartitionId id : List.copyOf(failedToOpen)) {
      failedToOpen.remove(id);
      Future<Partition> partition = partitions.get(id);
      Topic topic = topics.get(id.topicId());
      if (partition != null && partition.failed() && topic != null && !stopping) {
        context.alterPartition().leaveIsr(id, topic.partitions().get(id.index()));
        open(topic, id);
      }
    }
  }

  /** Completes with whether every log is flushed, and has all that the controller expects of it. */
  Future<Boolean> closeAll() {
    stopping = true;
    var reason = new BrokerException(ErrorCode.NOT_LEADER_OR_FOLLOWER, "The node is stopping");
    List<Future<Replica>> closing =
        partitions.values().stream()
            .map(opened -> close(opened, reason).compose(each -> each.closeLog().map(each)))
            .toList();
    return Future.join(closing)
        .map(
            all ->
                closing.stream()
                    .map(Future::result)
                    .noneMatch(
                        each -> each.integrity().isIncompleteButInIsrOrElr(each.partitionState())))
        .otherwise(false);
  }

  private Partition requireOpen(PartitionId id) {
    Future<Partition> partition = partitions.get(id);
    // Callers look topics up first, so an unknown topic means that this node's metadata is behind.
    if (partition == null && context.view().current().wasDeleted(id.topicId())) {
      throw new BrokerException(ErrorCode.UNKNOWN_TOPIC_ID, "The topic was deleted");
    }
    Topic topic = topics.get(id.topicId());
    if (partition == null
        && topic != null
        && topic.has(id.index())
        && !topic.partitions().get(id.index()).hasLeader()) {
      throw new BrokerException(
          ErrorCode.NOT_LEADER_OR_FOLLOWER,
          MissingLeader.describe(topic, id.index(), context.view().current()));
    }
    if (partition == null || !partition.isComplete()) {
      throw new BrokerException(
          ErrorCode.NOT_LEADER_OR_FOLLOWER, "The partition is not on node " + context.node());
    }
    if (partition.failed()) {
      throw new BrokerException(
          ErrorCode.KAFKA_STORAGE_ERROR, "The partition's log is not open: " + partition.cause());
    }
    return partition.result();
  }

  private void applyTopic(Topic topic, PartitionId id) {
    Future<Partition> partition = partitions.get(id);
    if (!topic.partitions().get(id.index()).replicas().contains(context.node())) {
      delete(
          topic,
          id,
          new BrokerException(ErrorCode.NOT_LEADER_OR_FOLLOWER, "The partition has moved"));
    } else if (partition == null) {
      open(topic, id);
    } else if (partition.succeeded()) {
      partition.result().configure(topic);
    }
  }

  private void open(Topic topic, PartitionId id) {
    var folder = folders.of(topic, id.index());
    boolean isRetry = partitions.containsKey(id);
    Future<Partition> opened =
        deleting
            .getOrDefault(id, Future.succeededFuture())
            .transform(
                unused -> context.loop().diskWorkers().run(() -> folders.disk().exists(folder)))
            // An attempt that failed may have made the folder.
            .compose(exists -> recover(topic, id.index(), !exists || isRetry));
    partitions.put(id, opened);
    opened.onComplete(
        (partition, cause) -> {
          if (cause != null) {
            failedToOpen.add(id);
          }
          Topic newest = topics.get(id.topicId());
          if (cause == null && newest != null && opened.equals(partitions.get(id))) {
            partition.configure(newest);
          } else if (cause != null && !(cause instanceof StartupException)) {
            LOG.warn("{} could not be opened: {}", folder, cause.toString());
          }
        });
  }

  private Future<Partition> recover(Topic topic, int index, boolean isNewLog) {
    var producers = new ProducerStateManager();
    long nowMs = context.loop().nowMs();
    return store
        .open(
            topic.partition(index),
            folders.of(topic, index),
            topic.settings().logSettings(),
            producers,
            nowMs)
        .compose(log -> log.syncRecovered().map(log))
        .map(
            log ->
                new Replica(
                    topic,
                    index,
                    log,
                    isNewLog,
                    progress.markOf(topic.partition(index)),
                    producers,
                    context))
        .map(replica -> new Partition(replica, context.node(), this::newLeader, fetchers));
  }

  private PartitionLeader newLeader(Replica replica) {
    return new PartitionLeader(replica, context, appendScheduler, keyQuota);
  }

  private void delete(Topic topic) {
    topics.remove(topic.id());
    var reason =
        new BrokerException(ErrorCode.UNKNOWN_TOPIC_ID, "Topic " + topic.name() + " was deleted");
    List<Future<?>> logs = new ArrayList<>();
    onThisLoop(topic).forEach(id -> logs.add(delete(topic, id, reason)));
    Future.join(logs)
        .onSuccess(unused -> context.loop().diskWorkers().run(() -> deleteFolderIfEmpty(topic)));
  }

  private Future<?> delete(Topic topic, PartitionId id, BrokerException reason) {
    Future<Partition> opened = partitions.remove(id);
    progress.update(id, ReplicaMark.NONE);
    if (opened == null) {
      return Future.succeededFuture();
    }
    Future<Void> deleted = close(opened, reason).compose(replica -> replica.log().delete());
    deleting.put(id, deleted);
    return deleted
        .onComplete(unused -> deleting.remove(id, deleted))
        .onFailure(
            cause ->
                LOG.warn(
                    "{} stays until the next start: {}",
                    folders.of(topic, id.index()),
                    cause.toString()));
  }

  /** Completes once the replica is closed and its log is idle. */
  private static Future<Replica> close(Future<Partition> opened, BrokerException reason) {
    return opened.compose(
        partition -> {
          Replica replica = partition.replica();
          replica.close(reason);
          return replica.whenIdle().map(replica);
        });
  }

  /** Other verticles have partitions in it too, and the last to finish removes it. */
  private boolean deleteFolderIfEmpty(Topic topic) throws IOException {
    try {
      folders.disk().delete(folders.of(topic));
      return true;
    } catch (DirectoryNotEmptyException stillInUse) {
      return false;
    }
  }

  private List<PartitionId> onThisLoop(Topic topic) {
    List<PartitionId> ids = new ArrayList<>();
    for (int index = 0; index < topic.partitions().size(); index++) {
      if (isOnThisLoop.test(topic.partition(index))) {
        ids.add(topic.partition(index));
      }
    }
    return ids;
  }
}
