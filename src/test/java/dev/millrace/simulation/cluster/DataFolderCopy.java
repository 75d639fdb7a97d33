package dev.millrace.simulation.cluster;

import dev.millrace.disk.FakeDisk;
import dev.millrace.metadata.progress.NodeProgress;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.UUID;

/** A node's data folder as it was at one moment. */
public record DataFolderCopy(FakeDisk files, UUID folderId, UUID cleanIncarnation) {
  private static final Path ROOT = SimulatedMachine.TOPICS.getParent();

  static DataFolderCopy of(FakeDisk disk, UUID folderId, UUID cleanIncarnation) {
    try {
      return new DataFolderCopy(disk.copyOf(ROOT), folderId, cleanIncarnation);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public NodeProgress progress() {
    try {
      return NodeProgress.open(files, ROOT);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Durably puts this folder of the copy in place of the disk's. */
  public void restore(Path folder, FakeDisk disk) {
    try {
      disk.deleteTree(folder);
      disk.copyFrom(files, folder);
      disk.writeBack();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
