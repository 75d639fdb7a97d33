package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.log.compaction.CompactionSettings;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.read.Slice;
import dev.millrace.log.read.TimestampAndOffset;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.record.Batch;
import dev.millrace.record.CompressionCodec;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;

/** One seeded history of a log that is compacted while everything else happens to it. */
final class CompactionSimulation {
  private static final long TOMBSTONE_MS = 20_000;

  private final Random random;
  private final FakeDisk disk;
  private final LogFixture fixture;
  private final CompactedLogModel model = new CompactedLogModel();
  private final int keys;
  private final int maxValueBytes;

  /** The epoch of each batch that was appended, by base offset. */
  private final TreeMap<Long, Integer> batches = new TreeMap<>();

  private final List<Slice> held = new ArrayList<>();
  private final List<List<ByteBuf>> heldBytes = new ArrayList<>();
  private final List<Throwable> violations = new ArrayList<>();
  private long promisedEnd;

  /**
   * Whether the {@code compacted} file was renamed into place, and the folder not fsynced since.
   */
  private boolean progressUnsynced;

  /** The progress that is durable, while the log reports what a killed process left unsynced. */
  private long durableProgressLimit = Long.MAX_VALUE;

  private boolean full;
  private boolean wasEverFull;
  private boolean stateMayForget;

  CompactionSimulation(long seed) {
    random = new Random(seed);
    disk = new FakeDisk(random.nextLong());
    disk.namesNeedRoom(random.nextInt(3) == 0);
    keys = 2 + random.nextInt(40);
    boolean large = random.nextInt(10) == 0;
    maxValueBytes = large ? 5000 : 30;
    var compaction =
        new CompactionSettings(
            random.nextInt(3) * 0.3, random.nextInt(2) * 2000L, 50_000, TOMBSTONE_MS);
    var settings =
        new LogSettings(
            large ? 100_000 : random.nextInt(200, 3000),
            Long.MAX_VALUE,
            random.nextInt(5) == 0 ? 150_000 : LogSettings.NO_LIMIT,
            LogSettings.NO_LIMIT,
            random.nextInt(3) > 0 ? 1 : Long.MAX_VALUE,
            compaction);
    fixture = new LogFixture(disk, Path.of("/data/logs/table-0"), settings, random.nextLong());
    fixture.walLimits = LogFixture.someWalLimits(random);
    fixture.open();
    disk.watch(
        (operation, path) -> {
          if (operation == FakeDisk.Operation.MOVE && path.endsWith("compacted.tmp")) {
            progressUnsynced = true;
          } else if (operation == FakeDisk.Operation.SYNC_DIRECTORY
              && path.equals(fixture.folder)) {
            onNamesSettled();
          }
        });
  }

  private void onNamesSettled() {
    progressUnsynced = false;
    durableProgressLimit = Long.MAX_VALUE;
  }

  void run(int steps) throws IOException {
    for (int i = 0; i < steps; i++) {
      act();
      promisedEnd = Math.max(promisedEnd, fixture.log.syncedOffset());
      if (disk.isHalted()) {
        crash();
      }
      assertThat(violations).isEmpty();
      assertThat(fixture.log.failure()).as("no invariant breaks, and no fsync fails").isNull();
    }
    crash();
    compactWholly();
  }

  private void act() throws IOException {
    int dice = random.nextInt(100);
    if (dice < 25) {
      append();
    } else if (dice < 33) {
      model.committed = random.nextLong(model.committed, fixture.log.endOffset() + 1);
      model.tombstonesBelow = Math.max(model.tombstonesBelow, random.nextLong(model.committed + 1));
    } else if (dice < 48) {
      advanceClock(random.nextInt(4) == 0 ? random.nextInt(30_000) : random.nextInt(1500));
      compact();
    } else if (dice < 80) {
      for (int n = random.nextInt(12); n >= 0; n--) {
        fixture.workers.step();
      }
    } else if (dice < 90) {
      read();
    } else {
      injectFault();
    }
  }

  private void injectFault() throws IOException {
    switch (random.nextInt(12)) {
      case 0 -> fixture.log.deleteBefore(random.nextLong(model.committed / 2 + 1));
      case 1 -> truncate();
      case 2, 3, 4 -> disk.haltAfter(random.nextInt(80));
      case 5 -> disk.halt();
      case 6 -> close();
      case 7 -> {
        disk.setCapacity(disk.usedBytes() * (30 + random.nextInt(5)) / 30);
        full = true;
        wasEverFull = true;
      }
      case 8 -> {
        long end = fixture.log.endOffset();
        fixture.log.flush().onSuccess(done -> promisedEnd = Math.max(promisedEnd, end));
      }
      default -> makeRoom();
    }
  }

  private void makeRoom() {
    disk.makeRoom();
    full = false;
  }

  private void advanceClock(long ms) {
    fixture.nowMs += ms;
    model.oldEnoughMs = fixture.nowMs - TOMBSTONE_MS;
    fixture.log.applyRetention(fixture.nowMs, model.committed);
    fixture.store.maintain();
  }

  private Future<Void> compact() {
    var budget =
        CompactionBudgets.unthrottled(
            fixture.workers, 1 << random.nextInt(6, 13), 1 << random.nextInt(7, 16));
    return fixture
        .log
        .compact(new CompactionLimits(model.committed, model.tombstonesBelow), budget)
        .onFailure(this::noteFailure);
  }

  private void noteFailure(Throwable failure) {
    boolean isExcused =
        failure instanceof BrokerException error
            ? error.code() != ErrorCode.CORRUPT_MESSAGE || disk.isHalted()
            : failure instanceof IOException && (wasEverFull || disk.isHalted());
    if (!isExcused) {
      violations.add(failure);
    }
  }

  private void append() {
    fixture.epoch += random.nextInt(12) == 0 ? 1 : 0;
    long base = fixture.log.endOffset();
    List<KeyedRecord> records = new ArrayList<>();
    for (int n = random.nextInt(6); n >= 0; n--) {
      String key = random.nextInt(60) == 0 ? null : "k" + random.nextInt(keys);
      String value =
          random.nextInt(5) == 0
              ? null
              : random.nextInt() + "v".repeat(random.nextInt(maxValueBytes));
      records.add(
          new KeyedRecord(
              base + records.size(),
              fixture.epoch,
              fixture.nowMs - random.nextInt(5000),
              key,
              value));
    }
    try {
      fixture.log.append(
          List.of(
              KeyedRecord.batchOf(
                  records,
                  random.nextInt(10) == 0 ? CompressionCodec.GZIP : CompressionCodec.NONE)),
          fixture.nowMs);
    } catch (IOException refused) {
      assertThat(full || disk.isHalted()).as("%s", refused).isTrue();
      if (!disk.isHalted()) {
        return;
      }
    }
    model.add(records, fixture.nowMs);
    batches.put(base, fixture.epoch);
  }

  /** The read overlaps with whatever is under way, and its slice is held for long. */
  private void read() {
    long offset = random.nextLong(fixture.log.startOffset(), fixture.log.endOffset() + 1);
    boolean atEnd = offset == fixture.log.endOffset();
    fixture.log.maxTimestamp(fixture.log.endOffset()).onFailure(this::noteFailure);
    fixture
        .read(offset)
        .onFailure(this::noteFailure)
        .onSuccess(
            slice -> {
              held.add(slice);
              heldBytes.add(null);
              try {
                heldBytes.set(held.size() - 1, StoredBatch.split(slice));
                assertThat(
                        atEnd || offset >= fixture.log.endOffset() || slice.nextOffset() > offset)
                    .as("a read gets on")
                    .isTrue();
                assertThat(model.records.containsAll(KeyedRecord.in(StoredBatch.split(slice))))
                    .isTrue();
              } catch (IOException | AssertionError failure) {
                noteFailure(failure);
              }
            });
  }

  private void releaseHeld() {
    for (int i = 0; i < held.size(); i++) {
      try {
        assertThat(StoredBatch.split(held.get(i)))
            .as("a slice never changes")
            .isEqualTo(heldBytes.get(i));
      } catch (IOException failure) {
        assertThat(disk.isHalted()).as("%s", failure).isTrue();
      }
      held.get(i).release();
    }
    held.clear();
    heldBytes.clear();
  }

  /** Sometimes truncates committed records, as a replica does to get rid of damage. */
  private void truncate() throws IOException {
    boolean deep = random.nextInt(4) == 0;
    if (deep) {
      crash();
      model.dropRemoved();
    }
    releaseHeld();
    long floor = Math.max(fixture.log.startOffset(), deep ? 0 : model.committed);
    long offset = random.nextLong(floor, fixture.log.endOffset() + 1);
    Long base = batches.ceilingKey(offset);
    if (base == null || (deep && fixture.log.startOffset() > 0)) {
      return;
    }
    stateMayForget = true;
    makeRoom(); // Truncating to the log start offset begins a new folder.
    if (deep) {
      promisedEnd = 0;
      disk.haltAfter(random.nextInt(100));
    }
    Future<Void> done = fixture.workers.finish(fixture.log.truncateTo(base));
    promisedEnd = Math.min(promisedEnd, fixture.log.endOffset());
    if (done.succeeded()) {
      model.truncateTo(fixture.log.endOffset());
      batches.tailMap(fixture.log.endOffset()).clear();
    } else {
      assertThat(disk.isHalted()).as("%s", done.cause()).isTrue();
    }
    held.forEach(Slice::release);
    held.clear();
    heldBytes.clear();
  }

  private void close() throws IOException {
    Future<Void> closed =
        fixture.workers.finish(fixture.log.close().eventually(fixture.store::close));
    List<Path> atClose = disk.isHalted() ? null : listQuietly();
    fixture.workers.drain();
    releaseHeld();
    fixture.workers.drain();
    List<Path> later = listQuietly();
    if (!disk.isHalted()) {
      assertThat(closed.cause()).isNull();
      assertThat(later).as("a closed log leaves its folder alone").isEqualTo(atClose);
      assertThat(later).noneMatch(path -> path.toString().contains("draft"));
      assertThat(disk.openFiles()).as("no open file leaks").isZero();
      promisedEnd = fixture.log.endOffset();
    }
    crash();
  }

  private List<Path> listQuietly() {
    try {
      return disk.list(fixture.folder);
    } catch (IOException halted) {
      return null;
    }
  }

  private void crash() throws IOException {
    releaseHeld();
    long reportedCompacted = fixture.log.compactedOffset();
    long promisedCompacted = Math.min(reportedCompacted, durableProgressLimit);
    do {
      if (random.nextBoolean()) {
        disk.crash();
        onNamesSettled();
      } else {
        disk.kill();
      }
      if (random.nextInt(3) == 0) {
        disk.haltAfter(random.nextInt(25));
      }
      if (!disk.exists(fixture.folder)) {
        makeRoom();
      }
      Future<Log> opened = fixture.tryOpen();
      if (opened.failed() && full && !disk.isHalted()) {
        assertThat(opened.cause()).hasMessageContaining("make room on the disk");
        makeRoom();
        opened = fixture.tryOpen();
      }
      assertThat(opened.succeeded() || disk.isHalted()).as("%s", opened.cause()).isTrue();
    } while (disk.isHalted());
    disk.haltAfter(Integer.MAX_VALUE);
    assertThat(fixture.log.endOffset())
        .as("flushed records survive")
        .isGreaterThanOrEqualTo(promisedEnd);
    assertThat(fixture.log.compactedOffset())
        .as("progress survives")
        .isGreaterThanOrEqualTo(promisedCompacted);
    assertThat(fixture.log.damage().ranges()).isEmpty();
    model.truncateTo(fixture.log.endOffset());
    batches.tailMap(fixture.log.endOffset()).clear();
    durableProgressLimit = progressUnsynced ? promisedCompacted : Long.MAX_VALUE;
    // The records stay compacted as far as was reported, even if that number is lost.
    check(Math.max(reportedCompacted, fixture.log.compactedOffset()));
  }

  private List<KeyedRecord> check(long compactedOffset) throws IOException {
    long start = fixture.log.startOffset();
    List<ByteBuf> stored = fixture.readFrom(start);
    List<KeyedRecord> found =
        KeyedRecord.in(stored).stream().filter(each -> each.offset() >= start).toList();
    model.check(found, start, compactedOffset);
    assertThat(
            fixture
                .await(fixture.log.maxTimestamp(Long.MAX_VALUE))
                .map(TimestampAndOffset::timestamp))
        .isEqualTo(found.stream().map(KeyedRecord::timestamp).max(Long::compare));
    LeaderEpochHistory copied = LeaderEpochHistory.EMPTY;
    for (ByteBuf batch : stored) {
      copied = copied.with(Batch.of(batch));
    }
    // An epoch history rebuilt from the batches does not cover a gap that the log starts in.
    long known =
        stateMayForget && start > 0 && !stored.isEmpty()
            ? Batch.of(stored.get(0)).baseOffset()
            : start;
    for (long base : batches.tailMap(Math.max(start, known)).keySet()) {
      assertThat(fixture.log.epochAt(base)).as("epochs survive").hasValue(batches.get(base));
      if (start == 0) {
        assertThat(copied.at(base)).as("a copy has the same epochs").hasValue(batches.get(base));
      }
    }
    if (!stateMayForget && !(wasEverFull && start > 0)) {
      assertThat(fixture.state.offsets())
          .as("the state survives")
          .isEqualTo(List.copyOf(batches.keySet()));
    }
    return found;
  }

  private void compactWholly() throws IOException {
    makeRoom();
    model.committed = fixture.log.endOffset();
    model.tombstonesBelow = Long.MAX_VALUE;
    for (int round = 0; round < 2; round++) {
      advanceClock(60_000);
      fixture.workers.drain();
      for (int n = 0;
          fixture.log.needsCompaction(new CompactionLimits(model.committed, Long.MAX_VALUE));
          n++) {
        assertThat(n).as("compaction comes to an end").isLessThan(1000);
        fixture.await(compact());
      }
    }
    assertThat(check(fixture.log.compactedOffset()))
        .isEqualTo(model.whollyCompacted(fixture.log.startOffset()));
  }
}
