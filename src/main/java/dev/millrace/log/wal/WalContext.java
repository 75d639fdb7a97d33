package dev.millrace.log.wal;

import dev.millrace.disk.Disk;
import dev.millrace.model.Workers;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/**
 * What a write-ahead log needs from its event loop.
 *
 * @param folder shared by all loops, and emptied by the replay at each start
 * @param writer for the writes that producers wait for, which must not queue behind other work
 * @param endOfTurn runs a task once the loop has handled what is ready now
 * @param syncNanos is told how long each fsync took, on any thread
 */
public record WalContext(
    Disk disk,
    Path folder,
    WalLimits limits,
    Workers writer,
    Workers workers,
    Executor endOfTurn,
    LongSupplier random,
    LongConsumer syncNanos) {}
