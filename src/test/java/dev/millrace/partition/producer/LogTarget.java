package dev.millrace.partition.producer;

import static dev.millrace.partition.producer.LogImage.FOLDER;
import static dev.millrace.partition.producer.LogImage.NOW_MS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.millrace.disk.FakeDisk;
import dev.millrace.fuzz.Choices;
import dev.millrace.fuzz.Harm;
import dev.millrace.fuzz.Target;
import dev.millrace.log.Log;
import dev.millrace.log.LogStores;
import dev.millrace.log.ManualWorkers;
import dev.millrace.log.read.Slice;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.StartupException;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.zip.CRC32C;

/**
 * Fuzzes recovery with a corrupted log folder. Recovery must serve only what was written, and reach
 * the same log a second time. With checksums repaired the files may be wrong, so recovery only has
 * to reject them or respond.
 */
public final class LogTarget implements Target {
  private static final int MAX_HARMS = 6;

  /** All but the first are for wrong records under a right checksum. */
  private static final Set<ErrorCode> DAMAGE =
      Set.of(ErrorCode.CORRUPT_MESSAGE, ErrorCode.INVALID_RECORD, ErrorCode.MESSAGE_TOO_LARGE);

  private final LogImage[] images = new LogImage[LogImage.History.values().length];

  private record Served(long start, long end, Map<Long, ByteBuf> batches, List<?> producers) {}

  public LogTarget() throws IOException {
    int next = 0;
    for (LogImage.History history : LogImage.History.values()) {
      images[next++] = LogImage.after(history);
    }
  }

  @Override
  public List<byte[]> seeds() {
    List<byte[]> seeds = new ArrayList<>();
    for (int image = 0; image < images.length; image++) {
      for (int file = 0; file < images[image].files().size(); file++) {
        seeds.add(Choices.seed(new byte[0], image, file % 2, file, 0, 0, 70, 8, 1));
      }
    }
    return seeds;
  }

  @Override
  public void run(Choices input) throws IOException {
    LogImage image = input.oneOf(images);
    boolean lies = input.flag();
    Map<Path, byte[]> files = new TreeMap<>(image.files());
    Path[] paths = files.keySet().toArray(Path[]::new);
    boolean segmentsAreWhole = true;
    for (int i = 0; i < MAX_HARMS && input.hasMore(); i++) {
      Path path = input.oneOf(paths);
      Harm harm = input.oneOf(Harm.values());
      files.computeIfPresent(path, (same, bytes) -> harm.apply(bytes, input));
      if (lies) {
        files.computeIfPresent(path, LogTarget::sealed);
      }
      segmentsAreWhole &= !path.toString().endsWith(".log");
    }
    lies |=
        files.entrySet().stream().anyMatch(file -> image.isGraft(file.getKey(), file.getValue()));
    var disk = new FakeDisk(0);
    disk.createDirectories(FOLDER);
    for (Map.Entry<Path, byte[]> file : files.entrySet()) {
      try (var out = disk.open(file.getKey())) {
        out.write(0, ByteBuffer.wrap(file.getValue()));
      }
    }
    disk.writeBack();

    var first = new RecoveredLog(disk);
    if (first.log == null) {
      assertTrue(lies, "Damage does not keep a log from opening");
      return;
    }
    Served served = first.serve(image);
    if (lies) {
      return;
    }
    for (Batch batch : image.written()) {
      ByteBuf found = served.batches().get(batch.baseOffset());
      if (segmentsAreWhole && batch.baseOffset() >= image.startOffset()) {
        assertEquals(batch.buffer(), found, "The segments have all the answers");
      }
    }
    if (segmentsAreWhole && image.startOffset() == 0) {
      assertEquals(image.state().describe(), served.producers());
    }
    served.batches().values().forEach(batch -> assertWritten(Batch.of(batch), image, served));

    disk.kill();
    var second = new RecoveredLog(disk);
    assertEquals(served, second.serve(image));
    Batch next = LogImage.batch(12, served.end(), 10);
    next.assignOffset(served.end(), second.log.lastEpoch().orElse(0));
    second.log.append(List.of(next.buffer().duplicate()), NOW_MS);
    assertTrue(second.workers.finish(second.log.close()).succeeded());
    second.workers.drain();
    assertEquals(0, disk.openFiles());
    disk.crash();
    assertEquals(next.buffer(), new RecoveredLog(disk).read(served.end()), "The log goes on");
  }

  /**
   * The checksum covers neither epoch nor base offset, and only neighbours can prove the latter.
   */
  private static void assertWritten(Batch found, LogImage image, Served served) {
    List<Batch> written = image.written();
    int index =
        written.stream().map(Batch::storedChecksum).toList().indexOf(found.storedChecksum());
    assertTrue(index >= 0 && found.checksumMatches(), "It was written");
    IntPredicate isInPlace =
        i ->
            i < 0
                || (i < written.size()
                    && written
                        .get(i)
                        .buffer()
                        .equals(served.batches().get(written.get(i).baseOffset())));
    if (isInPlace.test(index - 1) && isInPlace.test(index + 1)) {
      assertEquals(written.get(index).baseOffset(), found.baseOffset());
    }
  }

  /** Repairs the checksums of a segment's batches, an index's entries or another file's frames. */
  private static byte[] sealed(Path path, byte[] bytes) {
    ByteBuffer file = ByteBuffer.wrap(bytes);
    boolean isSegment = path.toString().endsWith(".log");
    boolean isIndex = path.toString().endsWith(".index");
    for (int at = 0, size; bytes.length - at >= 32; at += size) {
      size = isIndex ? 32 : 12 + file.getInt(at + (isSegment ? 8 : 4));
      if (size < (isSegment ? Batch.HEADER_BYTES : 12) || size > bytes.length - at) {
        break;
      }
      int from = isIndex ? 0 : isSegment ? Batch.CHECKED_FROM : 4;
      var checksum = new CRC32C();
      checksum.update(bytes, at + from, isIndex ? 28 : size - from);
      file.putInt(at + (isIndex ? 28 : from - 4), (int) checksum.getValue());
    }
    return bytes;
  }

  /** The log as a new process recovers it, or none if that refuses to start. */
  private static final class RecoveredLog {
    final ManualWorkers workers = new ManualWorkers(0);
    final ProducerStateManager state = new ProducerStateManager();
    final Log log;

    RecoveredLog(FakeDisk disk) {
      Future<Log> opened =
          LogStores.withoutWal(disk, 2, workers)
              .open(LogStores.PARTITION, FOLDER, LogImage.segmentsOf(1 << 20), state, NOW_MS);
      log =
          workers.finish(opened).cause() instanceof StartupException ? null : unlessDamaged(opened);
    }

    Served serve(LogImage image) throws IOException {
      assertTrue(log.startOffset() >= 0 && log.startOffset() <= log.endOffset());
      Map<Long, ByteBuf> batches = new TreeMap<>();
      for (Batch written : image.written()) {
        long offset = written.baseOffset();
        ByteBuf batch =
            offset >= log.startOffset() && offset < log.endOffset() ? read(offset) : null;
        if (batch != null) {
          batches.put(offset, batch);
        }
      }
      unlessDamaged(log.firstAtOrAfter(NOW_MS + 9, log.endOffset()));
      // Producers of deleted records alone may be forgotten.
      return new Served(
          log.startOffset(),
          log.endOffset(),
          batches,
          log.startOffset() == 0 ? state.describe() : List.of());
    }

    ByteBuf read(long offset) throws IOException {
      Slice slice = unlessDamaged(log.read(offset, log.endOffset(), 1, true));
      if (slice == null) {
        return null;
      }
      ByteBuf batch = Unpooled.wrappedBuffer(new byte[slice.size()]).clear();
      slice.copyTo(batch);
      slice.release();
      return batch.isReadable() ? batch : null;
    }

    private <T> T unlessDamaged(Future<T> read) {
      if (workers.finish(read).failed()
          && !(read.cause() instanceof BrokerException error && DAMAGE.contains(error.code()))) {
        throw new AssertionError(read.cause());
      }
      return read.result();
    }
  }
}
