package dev.millrace.partition;

import dev.millrace.log.LogStore;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.model.StartupException;
import io.vertx.core.CompositeFuture;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The partitions that one verticle owns, opened, changed and deleted as the metadata says. */
final class Partitions {
  private final MetadataView view;
  private final Predicate<PartitionId> isMine;
  private final TopicFolders folders;
  private final LogStore store;
  private final Surroundings around;
  private final Map<UUID, Topic> topics = new HashMap<>();
  private final Map<PartitionId, Future<Partition>> owned = new HashMap<>();
  private @Nullable Metadata followed;
  private boolean stopping;

  Partitions(
      MetadataView view,
      Predicate<PartitionId> isMine,
      TopicFolders folders,
      LogStore store,
      Surroundings around) {
    this.view = view;
    this.isMine = isMine;
    this.folders = folders;
    this.store = store;
    this.around = around;
  }

  /** Fails only if the node must not start. Any other log that cannot be opened stays offline. */
  Future<?> openAll() {
    follow();
    List<Future<Partition>> all = List.copyOf(owned.values());
    return Future.join(all)
        .recover(
            unused ->
                all.stream()
                    .map(Future::cause)
                    .filter(StartupException.class::isInstance)
                    .findAny()
                    .map(Future::<CompositeFuture>failedFuture)
                    .orElseGet(Future::succeededFuture));
  }

  /** Catches up with the metadata. Every request does this first, so none can be ahead of it. */
  @SuppressWarnings("ReferenceEquality") // Whatever changes is a new object.
  void follow() {
    Metadata metadata = view.current();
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
        openOrConfigure(topic);
      }
    }
  }

  /** Runs the action once the partition is open, if it is led here under that epoch. */
  <R> Future<R> whenLeading(PartitionId id, int epoch, Function<Partition, Future<R>> action) {
    follow();
    Future<Partition> partition = owned.get(id);
    if (partition != null && !partition.isComplete()) {
      return partition.transform(unused -> whenLeading(id, epoch, action));
    }
    try {
      return action.apply(leading(id, epoch));
    } catch (Refusal refusal) {
      return Future.failedFuture(refusal);
    }
  }

  /** Completes, one way or the other, once none of these is still being opened. */
  Future<?> whenSettled(Stream<PartitionId> ids) {
    follow();
    List<Future<Partition>> opening =
        ids.map(owned::get).filter(each -> each != null && !each.isComplete()).toList();
    return opening.isEmpty() ? Future.succeededFuture() : Future.join(opening);
  }

  Partition leading(PartitionId id, int epoch) {
    Future<Partition> partition = owned.get(id);
    if (partition == null) {
      view.current().require(id.topicId()).partition(id.index());
      throw new Refusal(ErrorCode.NOT_LEADER_OR_FOLLOWER, "The partition is not led here");
    }
    if (!partition.succeeded()) {
      throw new Refusal(
          ErrorCode.KAFKA_STORAGE_ERROR, "The partition's log is not open: " + partition.cause());
    }
    partition.result().requireLeading(epoch);
    return partition.result();
  }

  void forEachOpen(Consumer<Partition> action) {
    for (Future<Partition> partition : owned.values()) {
      if (partition.succeeded()) {
        action.accept(partition.result());
      }
    }
  }

  /** A log may have failed to open for want of room or of file handles. */
  void reopenFailed() {
    owned.replaceAll(
        (id, partition) -> {
          Topic topic = topics.get(id.topicId());
          return partition.failed() && topic != null ? open(topic, id.index()) : partition;
        });
  }

  Future<?> closeAll() {
    stopping = true;
    var reason = new Refusal(ErrorCode.NOT_LEADER_OR_FOLLOWER, "The node is stopping");
    List<Future<?>> closing = new ArrayList<>();
    for (Future<Partition> opened : owned.values()) {
      closing.add(
          opened.compose(
              partition -> {
                partition.close(reason);
                return partition.log().close();
              }));
    }
    return Future.join(closing).otherwiseEmpty();
  }

  private void openOrConfigure(Topic topic) {
    for (PartitionId id : mine(topic)) {
      Future<Partition> partition = owned.get(id);
      if (partition == null) {
        owned.put(id, open(topic, id.index()));
      } else {
        partition.onSuccess(open -> open.configure(topic));
      }
    }
  }

  private Future<Partition> open(Topic topic, int index) {
    var producers = new Producers();
    var folder = folders.of(topic, index);
    return store
        .open(folder, topic.settings().logSettings(), producers, around.loop().nowMs())
        .map(log -> new Partition(topic, index, log, producers, around))
        .onFailure(
            cause -> {
              if (!(cause instanceof StartupException)) {
                around.warn(folder + " could not be opened", cause);
              }
            });
  }

  private void delete(Topic topic) {
    topics.remove(topic.id());
    var reason = new Refusal(ErrorCode.UNKNOWN_TOPIC_ID, "Topic " + topic.name() + " was deleted");
    List<Future<?>> deleting = new ArrayList<>();
    for (PartitionId id : mine(topic)) {
      Future<Partition> opened = owned.remove(id);
      if (opened != null) {
        deleting.add(
            opened.compose(
                partition -> {
                  partition.close(reason);
                  return partition.log().delete();
                }));
      }
    }
    Future.join(deleting)
        .compose(unused -> around.loop().diskWorkers().run(() -> deleteFolderIfEmpty(topic)))
        .onFailure(cause -> around.warn(folders.of(topic) + " stays until the next start", cause));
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

  List<PartitionId> mine(Topic topic) {
    List<PartitionId> mine = new ArrayList<>();
    for (int index = 0; index < topic.partitions().size(); index++) {
      if (isMine.test(topic.partition(index))) {
        mine.add(topic.partition(index));
      }
    }
    return mine;
  }
}
