package dev.millrace.partition;

import dev.millrace.disk.Disk;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where logs live: {@code topics/<name>-<topic id>/<partition>/}. */
public record TopicFolders(Disk disk, Path root) {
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

  /**
   * Before the node starts: finishes deletions that a crash cut short. A folder that the metadata
   * knows nothing of means that metadata was lost, so it is kept, and the node does not start.
   */
  public void reconcile(Metadata metadata) throws IOException {
    if (!disk.exists(root)) {
      return;
    }
    for (Path folder : disk.list(root)) {
      Matcher name = TOPIC_FOLDER.matcher(folder.getFileName().toString());
      if (!name.matches()) {
        continue;
      }
      UUID id = UUID.fromString(name.group(1));
      if (metadata.wasDeleted(id)) {
        disk.deleteTree(folder);
      } else if (metadata.find(id) == null) {
        throw new StartupException(
            folder
                + " belongs to no topic in the metadata journal; restore the journal, or move the"
                + " folder away (no data was changed)");
      }
    }
  }
}
