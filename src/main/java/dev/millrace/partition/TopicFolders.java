package dev.millrace.partition;

import dev.millrace.disk.Disk;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.recovery.WalReplay;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.store.MetadataJournal;
import dev.millrace.model.PartitionId;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where logs live: {@code topics/<name>-<topic id>/<partition>/}. */
public record TopicFolders(Disk disk, Path root) {
  private static final Logger LOG = LoggerFactory.getLogger(TopicFolders.class);

  /** With the id, this stays within the 255 bytes that a file name may have. */
  private static final int MAX_NAME_LENGTH = 200;

  private static final Pattern TOPIC_FOLDER =
      Pattern.compile(".+-(\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12})");

  Path of(Topic topic) {
    String name = topic.name();
    return root.resolve(
        name.substring(0, Math.min(name.length(), MAX_NAME_LENGTH)) + "-" + topic.id());
  }

  Path of(Topic topic, int partition) {
    return of(topic).resolve(String.valueOf(partition));
  }

  /** The write-ahead log's folder, beside the topics'. */
  public Path wal() {
    return root.resolveSibling("wal");
  }

  /** Blocks. Call before any log is opened or deleted. See {@link WalReplay#run}. */
  public void replayWal(Executor workers, long nowMs) throws IOException {
    Map<UUID, Path> byTopic = new HashMap<>();
    list().forEach((folder, topicId) -> byTopic.put(topicId, folder));
    WalReplay.run(
        disk,
        wal(),
        id -> {
          Path topic = byTopic.get(id.topicId());
          return topic == null ? null : topic.resolve(String.valueOf(id.index()));
        },
        workers,
        nowMs);
  }

  /**
   * Call before a single node starts. A folder that the metadata does not know means that metadata
   * was lost, so the node must not start.
   */
  public void requireKnownTo(Metadata metadata) throws IOException {
    for (Map.Entry<Path, UUID> folder : list().entrySet()) {
      if (metadata.find(folder.getValue()) == null && !metadata.wasDeleted(folder.getValue())) {
        throw new StartupException(
            folder.getKey()
                + " belongs to no topic in the metadata journal; move the folder away, or "
                + MetadataJournal.ADVICE);
      }
    }
  }

  /**
   * Deletes the logs that were deleted or reassigned while the node was down, or as it crashed.
   * Call before any log is opened, with current metadata.
   */
  public void deleteStale(Metadata metadata, int node) throws IOException {
    for (Map.Entry<Path, UUID> folder : list().entrySet()) {
      Topic topic = metadata.find(folder.getValue());
      if (topic != null) {
        for (int index = 0; index < topic.partitions().size(); index++) {
          PartitionState state = topic.partitions().get(index);
          if (!state.replicas().contains(node) && disk.exists(of(topic, index))) {
            new LogFolder(disk, of(topic, index)).delete();
          }
        }
      } else if (metadata.wasDeleted(folder.getValue())) {
        // A deleted topic's id never returns, so no log is opened from what a crash leaves here.
        disk.deleteTree(folder.getKey());
      } else {
        LOG.warn("{} belongs to no topic, and is left as it is", folder.getKey());
      }
    }
  }

  /** Every partition's folder that is there, found without the metadata. */
  public List<LogLocation> logs() throws IOException {
    List<LogLocation> logs = new ArrayList<>();
    for (Map.Entry<Path, UUID> topic : list().entrySet()) {
      String name = topic.getKey().getFileName().toString().replace("-" + topic.getValue(), "");
      for (Path folder : disk.list(topic.getKey())) {
        String index = folder.getFileName().toString();
        if (index.matches("\\d{1,9}")) {
          var id = new PartitionId(topic.getValue(), Integer.parseInt(index));
          logs.add(new LogLocation(name, id, folder));
        }
      }
    }
    return logs;
  }

  /** A very long topic name is cut short. */
  public record LogLocation(String topic, PartitionId id, Path folder) {}

  private Map<Path, UUID> list() throws IOException {
    Map<Path, UUID> topicIds = new TreeMap<>();
    for (Path folder : disk.exists(root) ? disk.list(root) : List.<Path>of()) {
      Matcher name = TOPIC_FOLDER.matcher(folder.getFileName().toString());
      if (name.matches()) {
        topicIds.put(folder, UUID.fromString(name.group(1)));
      }
    }
    return topicIds;
  }
}
