package dev.millrace.partition;

import dev.millrace.log.Log;
import dev.millrace.log.LogStore;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.model.StartupException;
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

/** The replicas that one verticle holds, opened, changed and deleted as the metadata says. */
final class Partitions {
  private final Predicate<PartitionId> isOnThisLoop;
  private final TopicFolders folders;
  private final LogStore store;
  private final Surroundings around;
  private final Map<UUID, Topic> topics = new HashMap<>();
  private final Map<PartitionId, Future<Partition>> held = new HashMap<>();

  /** A replica that is moved away and back must not be opened while its folder is being removed. */
  private final Map<PartitionId, Future<?>> deleting = new HashMap<>();

  private final Set<PartitionId> failedToOpen = new HashSet<>();
  private @Nullable Metadata followed;
  private boolean stopping;

  Partitions(
      Predicate<PartitionId> isOnThisLoop,
      TopicFolders folders,
      LogStore store,
      Surroundings around) {
    this.isOnThisLoop = isOnThisLoop;
    this.folders = folders;
    this.store = store;
    this.around = around;
  }

  /** Fails only if the node must not start. Any other log that cannot be opened stays offline. */
  Future<Void> openAll() {
    follow();
    List<Future<Partition>> all = List.copyOf(held.values());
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

  /** Catches up with the metadata. Every request does this first, so none can be ahead of it. */
  @SuppressWarnings("ReferenceEquality") // Whatever changes is a new object.
  void follow() {
    Metadata metadata = around.view().current();
    if (metadata == followed || stopping) {
      return;
    }
    followed = metadata;
    for (Topic known : List.copyOf(topics.values())) {
      if (metadata.find(known.id()) == null) {
        delete(known);
      }
    }
    for (Topic topic : metadata.topics()) {
      if (topics.put(topic.id(), topic) != topic) {
        onThisLoop(topic).forEach(id -> adjust(topic, id));
      }
    }
    around.courier().giveUpOn(node -> !metadata.isUp(node));
  }

  /** Runs the action once this node's replica is open. */
  <R> Future<R> whenOpen(PartitionId id, Function<Partition, Future<R>> action) {
    follow();
    Future<Partition> partition = held.get(id);
    if (partition != null && !partition.isComplete()) {
      return partition.transform(unused -> whenOpen(id, action));
    }
    try {
      return action.apply(replica(id));
    } catch (Refusal refusal) {
      return Future.failedFuture(refusal);
    }
  }

  /** Completes, one way or the other, once none of these is still being opened. */
  Future<?> whenSettled(Stream<PartitionId> ids) {
    follow();
    List<Future<Partition>> opening =
        ids.map(held::get).filter(each -> each != null && !each.isComplete()).toList();
    return opening.isEmpty() ? Future.succeededFuture() : Future.join(opening);
  }

  Leader leading(PartitionId id, int epoch) {
    return replica(id).requireLeading(epoch);
  }

  void forEachOpen(Consumer<Partition> action) {
    for (Future<Partition> partition : held.values()) {
      if (partition.succeeded()) {
        action.accept(partition.result());
      }
    }
  }

  /** A log may have failed to open for want of room or of file handles. */
  void reopenFailed() {
    for (PartitionId id : List.copyOf(failedToOpen)) {
      failedToOpen.remove(id);
      Future<Partition> partition = held.get(id);
      Topic topic = topics.get(id.topicId());
      if (partition != null && partition.failed() && topic != null && !stopping) {
        around.resign(id, topic.partitions().get(id.index()));
        open(topic, id);
      }
    }
  }

  /** Completes with whether every log is on the disk, with all that the controller expects. */
  Future<Boolean> closeAll() {
    stopping = true;
    var reason = new Refusal(ErrorCode.NOT_LEADER_OR_FOLLOWER, "The node is stopping");
    List<Future<Partition>> closing =
        held.values().stream()
            .map(opened -> close(opened, reason).compose(each -> each.log().close().map(each)))
            .toList();
    return Future.join(closing)
        .map(all -> closing.stream().map(Future::result).noneMatch(Partition::isOverrated))
        .otherwise(false);
  }

  private Partition replica(PartitionId id) {
    Future<Partition> partition = held.get(id);
    // Askers look topics up first, so one that is merely unknown here is news to this node.
    if (partition == null && around.view().current().wasDeleted(id.topicId())) {
      throw new Refusal(ErrorCode.UNKNOWN_TOPIC_ID, "The topic was deleted");
    }
    if (partition == null || !partition.isComplete()) {
      throw new Refusal(
          ErrorCode.NOT_LEADER_OR_FOLLOWER, "The partition is not on node " + around.node());
    }
    if (partition.failed()) {
      throw new Refusal(
          ErrorCode.KAFKA_STORAGE_ERROR, "The partition's log is not open: " + partition.cause());
    }
    return partition.result();
  }

  private void adjust(Topic topic, PartitionId id) {
    Future<Partition> partition = held.get(id);
    if (!topic.partitions().get(id.index()).replicas().contains(around.node())) {
      delete(topic, id, new Refusal(ErrorCode.NOT_LEADER_OR_FOLLOWER, "The partition has moved"));
    } else if (partition == null) {
      open(topic, id);
    } else if (partition.succeeded()) {
      partition.result().configure(topic);
    }
  }

  private void open(Topic topic, PartitionId id) {
    var folder = folders.of(topic, id.index());
    boolean isRetry = held.containsKey(id);
    Future<Partition> opened =
        deleting
            .getOrDefault(id, Future.succeededFuture())
            .transform(
                unused -> around.loop().diskWorkers().run(() -> folders.disk().exists(folder)))
            // An attempt that failed may have made the folder.
            .compose(exists -> recover(topic, id.index(), !exists || isRetry));
    held.put(id, opened);
    opened.onComplete(
        (partition, cause) -> {
          if (cause != null) {
            failedToOpen.add(id);
          }
          Topic newest = topics.get(id.topicId());
          if (cause == null && newest != null && opened.equals(held.get(id))) {
            partition.configure(newest);
          } else if (cause != null && !(cause instanceof StartupException)) {
            around.warn(folder + " could not be opened", cause);
          }
        });
  }

  private Future<Partition> recover(Topic topic, int index, boolean isNew) {
    var producers = new Producers();
    long nowMs = around.loop().nowMs();
    return store
        .open(folders.of(topic, index), topic.settings().logSettings(), producers, nowMs)
        .compose(log -> flushIfAsked(topic, log))
        .map(log -> new Partition(topic, index, log, isNew, producers, around));
  }

  /**
   * A recovered tail counts as unflushed, and would be hidden from the first readers until it is.
   */
  private static Future<Log> flushIfAsked(Topic topic, Log log) {
    return log.endOffset() - log.flushedOffset() < topic.settings().flushMessages()
        ? Future.succeededFuture(log)
        : log.flush().transform(unused -> Future.succeededFuture(log));
  }

  private void delete(Topic topic) {
    topics.remove(topic.id());
    var reason = new Refusal(ErrorCode.UNKNOWN_TOPIC_ID, "Topic " + topic.name() + " was deleted");
    List<Future<?>> logs = new ArrayList<>();
    onThisLoop(topic).forEach(id -> logs.add(delete(topic, id, reason)));
    Future.join(logs)
        .onSuccess(unused -> around.loop().diskWorkers().run(() -> deleteFolderIfEmpty(topic)));
  }

  private Future<?> delete(Topic topic, PartitionId id, Refusal reason) {
    Future<Partition> opened = held.remove(id);
    if (opened == null) {
      return Future.succeededFuture();
    }
    Future<Void> deleted = close(opened, reason).compose(partition -> partition.log().delete());
    deleting.put(id, deleted);
    return deleted
        .onComplete(unused -> deleting.remove(id, deleted))
        .onFailure(
            cause ->
                around.warn(folders.of(topic, id.index()) + " stays until the next start", cause));
  }

  private static Future<Partition> close(Future<Partition> opened, Refusal reason) {
    return opened.compose(
        partition -> {
          partition.close(reason);
          return partition.atRest().map(partition);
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
