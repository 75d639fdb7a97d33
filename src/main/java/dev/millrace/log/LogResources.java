package dev.millrace.log;

import dev.millrace.log.segment.OpenFiles;
import dev.millrace.log.wal.WriteAheadLog;
import dev.millrace.model.Workers;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.function.LongConsumer;

/**
 * What the logs of one event loop share.
 *
 * @param staging for gathering an append's batches
 * @param scratch for reading recent batches' headers
 * @param syncNanos is told how long each flush's fsyncs took, on any thread
 */
record LogResources(
    OpenFiles files,
    Workers workers,
    WriteAheadLog wal,
    ByteBuffer staging,
    ByteBuf scratch,
    LongConsumer syncNanos) {}
