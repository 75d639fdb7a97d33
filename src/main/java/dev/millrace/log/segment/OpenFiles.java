package dev.millrace.log.segment;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.LogFolder;
import dev.millrace.model.Workers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * An LRU cache of the segment files that one event loop keeps open. An evicted file closes once no
 * slice holds it.
 */
public final class OpenFiles {
  private final int capacity;
  private final Workers workers;
  private final Map<Segment, SharedFile> open = new LinkedHashMap<>(16, 0.75f, true);

  public OpenFiles(int capacity, Workers workers) {
    this.capacity = Math.max(1, capacity);
    this.workers = workers;
  }

  /**
   * The segment's file, which stays open until the next call. A file is created only for an empty
   * segment.
   */
  public SharedFile get(Segment segment, LogFolder folder) throws IOException {
    SharedFile shared = open.get(segment);
    if (shared != null) {
      return shared;
    }
    shared = segment.retainFileIfOpen();
    if (shared == null) {
      Path path = folder.segment(segment.baseOffset());
      DiskFile file =
          segment.size() == 0 ? folder.disk().open(path) : folder.disk().openExisting(path);
      shared = segment.share(file, workers);
    }
    add(segment, shared);
    return shared;
  }

  /** Caches a file that a worker opened, for the reads that will follow. */
  public void offer(Segment segment, SharedFile shared) {
    if (open.get(segment) == null) {
      add(segment, shared.retain());
    }
  }

  public void drop(Segment segment) {
    SharedFile shared = open.remove(segment);
    if (shared != null) {
      shared.release();
    }
  }

  /** Releases the file of a segment that is about to be deleted. */
  public void retire(Segment segment) {
    drop(segment);
    segment.retire();
  }

  private void add(Segment segment, SharedFile shared) {
    segment.attach(shared);
    open.put(segment, shared);
    if (open.size() > capacity) {
      drop(open.keySet().iterator().next());
    }
  }
}
