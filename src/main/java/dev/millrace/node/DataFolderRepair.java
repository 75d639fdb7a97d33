package dev.millrace.node;

import dev.millrace.cluster.ClusterFolder;
import dev.millrace.coordinator.CoordinatorRecordSerde;
import dev.millrace.disk.Disk;
import dev.millrace.group.store.GroupRecordSerde;
import dev.millrace.log.recovery.WalReplay;
import dev.millrace.log.repair.LossAcceptor;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.OldJournalAcceptor;
import dev.millrace.metadata.controller.OldJournalAcceptor.FoundTopic;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.metadata.store.MetadataJournal;
import dev.millrace.model.BrokerException;
import dev.millrace.model.StartupException;
import dev.millrace.partition.TopicFolders;
import dev.millrace.partition.TopicFolders.LogLocation;
import dev.millrace.partition.repair.OfflineLogRepair;
import dev.millrace.record.Batch;
import dev.millrace.record.TransactionMarker;
import dev.millrace.registry.RegistryLogFormat;
import dev.millrace.transaction.TransactionLogFormat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Makes a stopped node's damaged folder usable. Backs {@code millrace log repair}. */
public final class DataFolderRepair {
  public interface Listener {
    /** The file had damage of unknown extent. What could be read of it has been replayed. */
    void onWalFileSetAside(Path keptFile);

    void onRepaired(String topic, int partition, LossAcceptor.Outcome outcome);

    void onLogChecked();

    void onLogsLeftToCluster();
  }

  /** The topics whose records can be checked beyond their checksum. */
  private static final Map<String, CoordinatorRecordSerde<?>> SERDES =
      Map.of(
          Topic.GROUPS,
          new GroupRecordSerde(),
          Topic.TRANSACTIONS,
          new TransactionLogFormat(),
          Topic.SCHEMAS,
          new RegistryLogFormat());

  private DataFolderRepair() {}

  /** One damaged range, by any of its offsets. */
  public record Target(String topic, int partition, long offset) {
    boolean isIn(LogLocation log) {
      return log.topic().equals(topic) && log.id().index() == partition;
    }
  }

  /**
   * Blocks. The damaged bytes are kept under {@code damaged/} in the folder. In a cluster, records
   * are given up only at a target: other replicas may have the rest, and would copy the gaps.
   */
  public static void run(Disk disk, Path path, @Nullable Target target, Listener listener)
      throws IOException {
    try (DataFolder folder = DataFolder.openExisting(disk, path)) {
      long nowMs = System.currentTimeMillis();
      Path kept = folder.path().resolve("damaged").resolve(String.valueOf(nowMs));
      var topics = new TopicFolders(disk, folder.topics());
      replayWal(topics, kept, nowMs, listener);
      if (target == null && ClusterFolder.isInCluster(disk, folder.path())) {
        listener.onLogsLeftToCluster();
        return;
      }
      List<LogLocation> logs =
          topics.logs().stream().filter(log -> target == null || target.isIn(log)).toList();
      if (target != null && logs.isEmpty()) {
        throw new StartupException(
            "%s has no partition %d of %s".formatted(path, target.partition(), target.topic()));
      }
      Long onlyOffset = target == null ? null : target.offset();
      var repair = new OfflineLogRepair(disk, topics.wal());
      for (LogLocation log : logs) {
        Path keptOfLog = kept.resolve(folder.topics().relativize(log.folder()));
        repair
            .repair(
                log.id(), log.folder(), onlyOffset, keptOfLog, batch -> decodes(log.topic(), batch))
            .forEach(outcome -> listener.onRepaired(log.topic(), log.id().index(), outcome));
        listener.onLogChecked();
      }
    }
  }

  /**
   * Blocks. Lets a single node start with a journal that is older than its data, or with none.
   * Returns the names of the topics that the journal did not know.
   */
  public static List<String> acceptJournal(Disk disk, Path path) throws IOException {
    try (DataFolder folder = DataFolder.openExisting(disk, path)) {
      if (ClusterFolder.isInCluster(disk, folder.path())) {
        throw new StartupException(path + " belongs to a cluster, and has no journal");
      }
      Map<UUID, FoundTopic> found = new TreeMap<>();
      for (LogLocation log : new TopicFolders(disk, folder.topics()).logs()) {
        var topic = new FoundTopic(log.id().topicId(), log.topic(), log.id().index() + 1);
        found.merge(topic.id(), topic, (a, b) -> a.partitions() > b.partitions() ? a : b);
      }
      MetadataJournal journal = MetadataJournal.open(disk, folder.journal());
      var progress = NodeProgress.open(disk, folder.path());
      Metadata old = journal.loaded();
      List<MetadataChange> changes =
          OldJournalAcceptor.accept(old, progress, folder.node(disk), found.values());
      Metadata accepted = old.after(changes);
      journal.append(changes, accepted);
      progress.setJournalVersion(accepted.version());
      return accepted.topics().stream()
          .filter(topic -> old.find(topic.id()) == null)
          .map(Topic::name)
          .toList();
    }
  }

  private static void replayWal(TopicFolders topics, Path kept, long nowMs, Listener listener)
      throws IOException {
    Disk disk = topics.disk();
    while (true) {
      try {
        topics.replayWal(Runnable::run, nowMs);
        return;
      } catch (StartupException refusal) {
        if (!(refusal.getCause() instanceof WalReplay.UnknownLossException loss)) {
          throw refusal;
        }
        Path keptFile = kept.resolve(loss.file().getFileName());
        disk.createDirectoriesDurably(kept);
        disk.move(loss.file(), keptFile);
        disk.syncDirectory(kept);
        listener.onWalFileSetAside(keptFile);
      }
    }
  }

  private static boolean decodes(String topic, Batch batch) {
    CoordinatorRecordSerde<?> serde = SERDES.get(topic);
    try {
      if (batch.isControl()) {
        return TransactionMarker.of(batch).producerId() >= 0;
      }
      return serde != null && serde.decodeAll(batch).size() == batch.recordCount();
    } catch (BrokerException wronglyCorrected) {
      return false;
    }
  }
}
