package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.disk.FakeDisk;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.read.Slice;
import dev.millrace.log.recovery.WalReplay;
import dev.millrace.log.wal.WalLimits;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.StartupException;
import dev.millrace.record.CompressionCodec;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;

/** One log on any disk, with a clock and workers that the test drives. */
final class LogFixture {
  static final long START_MS = 1_700_000_000_000L;
  static final LogSettings KEEP_ALL = segmentsOf(1 << 30);

  final Disk disk;
  final Path folder;
  final List<StoredBatch> appended = new ArrayList<>();
  LogSettings settings;
  WalLimits walLimits = LogStores.NO_WAL;
  LogStore store;
  long nowMs = START_MS;
  int epoch;
  ManualWorkers workers;
  AppliedBatches state;
  Log log;
  private long seed;

  LogFixture(Disk disk, Path folder, LogSettings settings, long seed) {
    this.disk = disk;
    this.folder = folder;
    this.settings = settings;
    this.seed = seed;
  }

  static LogFixture on(FakeDisk disk, LogSettings settings) {
    return new LogFixture(disk, Path.of("/data/logs/events-0"), settings, 1).open();
  }

  /**
   * A log that syncs every write, and has made the first few, after which small ones go to its
   * write-ahead log. That has up to four files with room for 15 small groups each.
   */
  static LogFixture withWal(Disk disk, Path folder) throws IOException {
    var settings =
        new LogSettings(
            1 << 20, Long.MAX_VALUE, LogSettings.NO_LIMIT, LogSettings.NO_LIMIT, 1, null);
    var fixture = new LogFixture(disk, folder, settings, 1);
    fixture.walLimits = new WalLimits(16 * Disk.DIRECT_ALIGNMENT, 4, 20_000, 5000);
    fixture.open().appendSynced(3);
    return fixture;
  }

  static LogSettings segmentsOf(long bytes) {
    return new LogSettings(
        bytes, Long.MAX_VALUE, LogSettings.NO_LIMIT, LogSettings.NO_LIMIT, Long.MAX_VALUE, null);
  }

  /** Opens the log as a new process would. Whatever the last one had under way is abandoned. */
  Future<Log> tryOpen() {
    workers = new ManualWorkers(seed++);
    state = new AppliedBatches();
    store = LogStores.of(disk, walFolder(), walLimits, 2, workers, seed);
    try {
      WalReplay.run(disk, walFolder(), partition -> folder, Runnable::run, nowMs);
    } catch (IOException | StartupException failure) {
      log = null;
      return Future.failedFuture(failure);
    }
    Future<Log> opened = store.open(LogStores.PARTITION, folder, settings, state, nowMs);
    log = workers.finish(opened).result();
    return opened;
  }

  Path walFolder() {
    return folder.resolveSibling("wal");
  }

  /** Small files, so that a short history fills and reuses them. */
  static WalLimits someWalLimits(Random random) {
    return new WalLimits(
        random.nextInt(5, 17) * Disk.DIRECT_ALIGNMENT,
        random.nextInt(1, 6),
        8000,
        1 << random.nextInt(9, 14));
  }

  LogFixture open() {
    Future<Log> opened = tryOpen();
    await(opened);
    return this;
  }

  <T> T await(Future<T> future) {
    if (workers.finish(future).failed()) {
      throw new AssertionError(future.cause());
    }
    return future.result();
  }

  BrokerException errorOf(Future<?> future) {
    assertThat(workers.finish(future).cause()).isInstanceOf(BrokerException.class);
    return (BrokerException) future.cause();
  }

  /** Appends batches of one record each, one at a time. */
  void append(int count, int valueBytes) throws IOException {
    for (int i = 0; i < count; i++) {
      append(StoredBatch.of(log.endOffset(), epoch, CompressionCodec.NONE, valueBytes, nowMs));
    }
  }

  void append(StoredBatch batch) throws IOException {
    log.append(List.of(batch.bytes()), nowMs);
    appended.add(batch);
  }

  /** Waits for each append's sync, so that each gets a group of its own. */
  void appendSynced(int count) throws IOException {
    for (int i = 0; i < count; i++) {
      append(1, 100);
      workers.drain();
      assertThat(log.durableEndOffset()).isEqualTo(log.endOffset());
    }
  }

  List<Path> walFiles() throws IOException {
    return disk.list(walFolder());
  }

  void flush() {
    await(log.flush());
  }

  void close() {
    await(log.close().eventually(store::close));
    workers.drain();
  }

  void tick(long elapsedMs) {
    nowMs += elapsedMs;
    store.maintain();
    await(log.applyRetention(nowMs, Long.MAX_VALUE));
    workers.drain();
  }

  Future<Slice> read(long offset) {
    return log.read(offset, log.endOffset(), 1 << 20, true);
  }

  List<ByteBuf> readFrom(long offset) throws IOException {
    List<ByteBuf> batches = new ArrayList<>();
    for (long next = offset; next < log.endOffset(); ) {
      Slice slice = await(read(next));
      batches.addAll(StoredBatch.split(slice));
      slice.release();
      assertThat(slice.nextOffset()).as("a read makes progress").isGreaterThan(next);
      next = slice.nextOffset();
    }
    return batches;
  }

  void assertHoldsAllAppended() throws IOException {
    assertThat(readFrom(log.startOffset())).isEqualTo(StoredBatch.buffers(appended));
  }

  void assertLostOnly(Set<StoredBatch> damaged) throws IOException {
    for (int i = 0; i < appended.size(); i++) {
      Future<Slice> read = read(appended.get(i).next() - 1);
      if (damaged.contains(appended.get(i))) {
        assertThat(errorOf(read).code()).isEqualTo(ErrorCode.CORRUPT_MESSAGE);
      } else {
        Slice slice = await(read);
        List<ByteBuf> batches = StoredBatch.split(slice);
        slice.release();
        assertThat(batches)
            .as("nothing damaged is served")
            .isNotEmpty()
            .isEqualTo(StoredBatch.buffers(appended.subList(i, i + batches.size())));
      }
    }
  }

  OptionalLong firstDamagedOffset() {
    return log.damage().ranges().stream().mapToLong(range -> range.from().offset()).findFirst();
  }

  Path segment(long baseOffset) {
    return new LogFolder(disk, folder).segment(baseOffset);
  }

  List<Path> files(String suffix) throws IOException {
    return disk.list(folder).stream().filter(path -> path.toString().endsWith(suffix)).toList();
  }

  List<Long> segmentBases() throws IOException {
    return List.copyOf(LogFolder.offsetsIn(disk.list(folder), LogFolder.SEGMENT));
  }

  long sizeOf(Path path) throws IOException {
    try (DiskFile file = disk.openExisting(path)) {
      return file.size();
    }
  }

  void overwrite(Path path, long position, byte[] bytes) throws IOException {
    try (DiskFile file = disk.open(path)) {
      file.write(position, ByteBuffer.wrap(bytes));
    }
  }

  void flip(Path path, long position, int mask) throws IOException {
    overwrite(path, position, new byte[] {(byte) (disk.readAll(path)[(int) position] ^ mask)});
  }

  void shorten(Path path, long size) throws IOException {
    try (DiskFile file = disk.openExisting(path)) {
      file.truncate(size);
    }
  }
}
