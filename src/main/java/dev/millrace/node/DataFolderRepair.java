package dev.millrace.node;

import dev.millrace.cluster.ClusterFolder;
import dev.millrace.coordinator.CoordinatorRecordSerde;
import dev.millrace.disk.Disk;
import dev.millrace.group.store.GroupRecordSerde;
import dev.millrace.log.recovery.WalReplay;
import dev.millrace.log.repair.LossAcceptor;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.StartupException;
import dev.millrace.partition.TopicFolders;
import dev.millrace.partition.TopicFolders.LogLocation;
import dev.millrace.partition.repair.OfflineLogRepair;
import dev.millrace.record.Batch;
import dev.millrace.transaction.TransactionLogFormat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** Makes a stopped node's damaged folder usable. Backs {@code millrace log repair}. */
public final class DataFolderRepair {
  public interface Listener {
    /** The file had damage of unknown extent. What could be read of it has been replayed. */
    void onWalFileSetAside(Path keptFile);

    void onRepaired(String topic, int partition, LossAcceptor.Outcome outcome);

    void onLogChecked();
  }

  /** The topics whose records can be checked beyond their checksum. */
  private static final Map<String, CoordinatorRecordSerde<?>> SERDES =
      Map.of(Topic.GROUPS, new GroupRecordSerde(), Topic.TRANSACTIONS, new TransactionLogFormat());

  private DataFolderRepair() {}

  /**
   * Blocks. The damaged bytes are kept under {@code damaged/} in the folder.
   *
   * @param evenInCluster other replicas would take the gaps that this leaves for sound
   */
  public static void run(Disk disk, Path path, boolean evenInCluster, Listener listener)
      throws IOException {
    try (DataFolder folder = DataFolder.openExisting(disk, path)) {
      if (!evenInCluster && ClusterFolder.isInCluster(disk, folder.path())) {
        throw new StartupException(
            path
                + " belongs to a cluster, whose nodes repair each other. If `millrace cluster`"
                + " shows that the records are lost on every replica, add --in-cluster");
      }
      long nowMs = System.currentTimeMillis();
      Path kept = folder.path().resolve("damaged").resolve(String.valueOf(nowMs));
      var topics = new TopicFolders(disk, folder.topics());
      replayWal(topics, kept, nowMs, listener);
      var repair = new OfflineLogRepair(disk, topics.wal());
      for (LogLocation log : topics.logs()) {
        Path keptOfLog = kept.resolve(folder.topics().relativize(log.folder()));
        repair
            .repair(log.id(), log.folder(), keptOfLog, batch -> decodes(log.topic(), batch))
            .forEach(outcome -> listener.onRepaired(log.topic(), log.id().index(), outcome));
        listener.onLogChecked();
      }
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
      return serde != null && serde.decodeAll(batch).size() == batch.recordCount();
    } catch (BrokerException wronglyCorrected) {
      return false;
    }
  }
}
