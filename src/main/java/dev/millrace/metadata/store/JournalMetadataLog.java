package dev.millrace.metadata.store;

import static java.util.Objects.requireNonNull;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.List;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The metadata log of a single node, kept in a {@link MetadataJournal}. */
public final class JournalMetadataLog implements MetadataLog {
  private static final Logger LOG = LoggerFactory.getLogger(JournalMetadataLog.class);

  private final MetadataJournal journal;
  private final NodeProgress progress;
  private final MetadataView view;
  private final Executor workers;

  private JournalMetadataLog(
      MetadataJournal journal, NodeProgress progress, MetadataView view, Executor workers) {
    this.journal = journal;
    this.progress = progress;
    this.view = view;
    this.workers = workers;
  }

  /** Publishes the journal's metadata in the view, with this node as the controller. */
  public static JournalMetadataLog open(
      int node,
      MetadataJournal journal,
      NodeProgress progress,
      MetadataView view,
      Executor workers) {
    view.publish(journal.loaded());
    view.setController(OptionalInt.of(node));
    return new JournalMetadataLog(journal, progress, view, workers);
  }

  @Override
  public Future<Boolean> append(List<MetadataChange> entry) {
    Promise<Boolean> stored = Promise.promise();
    workers.execute(
        () -> {
          try {
            store(entry);
            stored.complete(true);
          } catch (RuntimeException e) {
            stored.fail(e);
          }
        });
    return stored.future();
  }

  @Override
  public Future<Void> confirmLeadership() {
    return Future.succeededFuture();
  }

  @Override
  public QuorumStatus describeQuorum(long nowMs) {
    Metadata metadata = view.current();
    int node = view.controller().orElseThrow();
    UUID folderId = requireNonNull(metadata.registration(node)).node().folderId();
    long end = metadata.version() + 1;
    return new QuorumStatus(
        node, 0, end, List.of(new QuorumStatus.Replica(node, folderId, true, end, nowMs, nowMs)));
  }

  private synchronized void store(List<MetadataChange> changes) {
    Metadata next = view.current().after(changes);
    try {
      journal.append(changes, next);
      progress.setJournalVersion(next.version());
    } catch (IOException e) {
      String message = "The metadata could not be stored: " + e.getMessage();
      LOG.warn(message);
      if (!changes.stream().allMatch(this::isRebuiltOnRestart)) {
        throw new BrokerException(ErrorCode.KAFKA_STORAGE_ERROR, message);
      }
    }
    view.publish(next);
  }

  /**
   * Such changes are applied even if they cannot be stored, so that a node can start on a full
   * disk, to serve reads and delete data.
   */
  private boolean isRebuiltOnRestart(MetadataChange change) {
    return change instanceof MetadataChange.VersionReached
        || change instanceof MetadataChange.IncreaseMarked
        || change instanceof MetadataChange.NodeChanged
        || change instanceof MetadataChange.NodeMarked
        || (change instanceof MetadataChange.PartitionsChanged changed && !skipsOffsets(changed));
  }

  private boolean skipsOffsets(MetadataChange.PartitionsChanged changed) {
    Topic topic = view.current().find(changed.topicId());
    return topic == null
        || changed.byIndex().entrySet().stream()
            .anyMatch(
                each ->
                    !topic.has(each.getKey())
                        || each.getValue().resumeOffset()
                            != topic.partitions().get(each.getKey()).resumeOffset());
  }
}
