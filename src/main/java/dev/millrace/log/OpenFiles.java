package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import dev.millrace.model.Workers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The segment files that one event loop keeps open. The least recently used is let go first, and
 * closes once no slice holds it.
 */
final class OpenFiles {
  private final int capacity;
  private final Workers workers;
  private final Map<Segment, SharedFile> held = new LinkedHashMap<>(16, 0.75f, true);

  OpenFiles(int capacity, Workers workers) {
    this.capacity = Math.max(1, capacity);
    this.workers = workers;
  }

  /** The segment's file, which stays open until the next call. Only an empty one is created. */
  SharedFile get(Segment segment, LogFolder folder) throws IOException {
    SharedFile shared = held.get(segment);
    if (shared != null) {
      return shared;
    }
    shared = SharedFile.pinIfOpen(segment);
    if (shared == null) {
      Path path = folder.segment(segment.baseOffset);
      DiskFile file =
          segment.size == 0 ? folder.disk().open(path) : folder.disk().openExisting(path);
      shared = new SharedFile(file, segment, workers);
    }
    hold(segment, shared);
    return shared;
  }

  /** Keeps a file that a worker opened, for the reads that will follow. */
  void offer(Segment segment, SharedFile shared) {
    if (held.get(segment) == null) {
      hold(segment, shared.pin());
    }
  }

  void drop(Segment segment) {
    SharedFile shared = held.remove(segment);
    if (shared != null) {
      shared.release();
    }
  }

  /** Lets go of a segment whose file is about to be deleted. */
  void retire(Segment segment) {
    drop(segment);
    segment.retired = true;
  }

  private void hold(Segment segment, SharedFile shared) {
    segment.file = shared;
    held.put(segment, shared);
    if (held.size() > capacity) {
      drop(held.keySet().iterator().next());
    }
  }
}
