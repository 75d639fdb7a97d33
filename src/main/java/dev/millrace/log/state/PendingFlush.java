package dev.millrace.log.state;

import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.segment.DirtySegment;
import java.util.List;

/**
 * The writes that one flush makes durable: all that came before it began.
 *
 * @param folderDirty whether the folder needs an fsync too, for the names of new files
 * @param checkpoint what holds once the flush has succeeded
 * @param writes the log's count of writes when the flush began
 */
public record PendingFlush(
    List<DirtySegment> segments, boolean folderDirty, Checkpoint checkpoint, long writes) {}
