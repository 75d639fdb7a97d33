package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.log.format.EpochEnd;
import dev.millrace.record.CompressionCodec;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.TreeMap;

/** One seeded history of a log on a disk that fails, checked against a model at every step. */
final class LogSimulation {
  private static final long RETENTION_MS = 100_000;

  private final Random random;
  private final FakeDisk disk;
  private final LogFixture fixture;
  private final LogModel model = new LogModel();
  private final SimulatedReaders readers;
  private final Map<Long, Long> appendedMs = new HashMap<>();
  private final Map<Path, byte[]> oldIndexes = new TreeMap<>();
  private final int maxValueBytes;

  private long promisedEnd;
  private long promisedStart;

  /** As far as the start may be without retention. */
  private long allowedStart;

  /** Set while a restart may or may not have happened. */
  private OptionalLong restarting = OptionalLong.empty();

  /** Whether the state may have lost batches below the start, for want of a snapshot. */
  private boolean mayForget;

  private boolean full;

  /** Whether a sync or a write-back has failed since the log was opened. */
  private boolean lostWrites;

  LogSimulation(long seed) {
    random = new Random(seed);
    disk = new FakeDisk(random.nextLong());
    disk.namesNeedRoom(random.nextInt(3) == 0);
    boolean large = random.nextInt(3) == 0;
    maxValueBytes = large ? 6000 : 150;
    long segmentBytes = large ? 300_000 : random.nextInt(500, 30_000);
    int limit = random.nextInt(4);
    LogSettings settings =
        new LogSettings(
            segmentBytes,
            random.nextBoolean() ? 200_000 : Long.MAX_VALUE,
            limit == 0 ? RETENTION_MS : LogSettings.NO_LIMIT,
            limit == 1 ? random.nextLong(2 * segmentBytes) : LogSettings.NO_LIMIT,
            random.nextInt(3) > 0 ? 1 : random.nextBoolean() ? 10 : Long.MAX_VALUE,
            null);
    fixture = new LogFixture(disk, Path.of("/data/logs/events-0"), settings, random.nextLong());
    fixture.walLimits = LogFixture.someWalLimits(random);
    fixture.open();
    readers = new SimulatedReaders(fixture, model, disk, random);
  }

  void run(int steps) throws IOException {
    for (int i = 0; i < steps; i++) {
      act();
      readers.throwViolation();
      notePromises();
      if (disk.isHalted() || (lostWrites && fixture.log.failure() != null)) {
        crash();
      }
      assertThat(fixture.log.failure()).as("no invariant breaks").isNull();
      assertThat(fixture.log.endOffset()).isEqualTo(model.endOffset());
      checkStartMovedWithReason();
    }
    crash();
    closeAndReopen();
  }

  private void notePromises() {
    Log log = fixture.log;
    if (restarting.isEmpty()) {
      boolean syncsAll = fixture.settings.flushMessages() == 1;
      promisedEnd = Math.max(promisedEnd, syncsAll ? log.durableEndOffset() : log.syncedOffset());
    }
  }

  private void act() throws IOException {
    int dice = random.nextInt(100);
    if (dice < 28) {
      append();
    } else if (dice < 32) {
      long end = model.endOffset();
      fixture.log.flush().onSuccess(done -> promisedEnd = Math.max(promisedEnd, end));
    } else if (dice < 58) {
      work();
    } else if (dice < 70) {
      readers.read();
    } else if (dice < 75) {
      readers.releaseOne();
    } else if (dice < 80) {
      readers.lookUp();
    } else if (dice < 88) {
      fixture.nowMs += random.nextInt(3) == 0 ? random.nextInt(70_000) : random.nextInt(1500);
      fixture.log.applyRetention(fixture.nowMs, Long.MAX_VALUE);
      fixture.store.maintain();
    } else {
      injectFault();
    }
  }

  private void injectFault() throws IOException {
    switch (random.nextInt(14)) {
      case 0, 1 -> deleteBefore();
      case 2, 3 -> truncate();
      case 4, 5 -> disk.haltAfter(random.nextInt(30));
      case 6 -> disk.halt();
      case 7 -> closeAndReopen();
      case 8 -> corruptIndex();
      case 9 -> {
        disk.setCapacity(disk.usedBytes() + (random.nextBoolean() ? 0 : random.nextInt(500)));
        full = true;
        mayForget = true;
      }
      case 10 -> loseWrites();
      default -> makeRoom();
    }
  }

  private void work() {
    if (random.nextInt(3) == 0) {
      fixture.workers.drain();
      assertThat(
              disk.isHalted() || lostWrites || fixture.log.durableEndOffset() == model.endOffset())
          .as("no append waits for ever")
          .isTrue();
    }
    for (int n = random.nextInt(6); n >= 0; n--) {
      fixture.workers.step();
    }
  }

  /** A sync fails, or else a write-back does, which only the open handles hear of. */
  private void loseWrites() throws IOException {
    lostWrites = true;
    mayForget = true;
    if (random.nextBoolean()) {
      disk.failSyncs(true);
      for (int n = random.nextInt(4); n >= 0; n--) {
        fixture.workers.step();
      }
      disk.failSyncs(false);
    } else {
      for (Path segment : disk.copyOf(fixture.folder).list(fixture.folder)) {
        if (segment.toString().endsWith(".log")) {
          disk.failWriteBack(segment, false);
        }
      }
    }
  }

  private void makeRoom() {
    disk.makeRoom();
    full = false;
  }

  private void append() {
    List<StoredBatch> batches = new ArrayList<>();
    long offset = model.endOffset();
    for (int n = random.nextInt(random.nextInt(8) == 0 ? 40 : 4); n >= 0; n--) {
      fixture.epoch += random.nextInt(15) == 0 ? 1 + random.nextInt(2) : 0;
      offset += random.nextInt(30) == 0 ? random.nextInt(5) : 0;
      long[] times =
          random.longs(1 + random.nextInt(3), fixture.nowMs - 5000, fixture.nowMs + 5000).toArray();
      CompressionCodec codec =
          random.nextInt(20) == 0 ? CompressionCodec.GZIP : CompressionCodec.NONE;
      batches.add(
          StoredBatch.of(offset, fixture.epoch, codec, random.nextInt(maxValueBytes), times));
      appendedMs.put(offset, fixture.nowMs);
      offset += times.length;
    }
    try {
      fixture.log.append(StoredBatch.buffers(batches), fixture.nowMs);
      model.batches.addAll(batches);
    } catch (IOException refused) {
      assertThat(full || disk.isHalted()).as("%s", refused).isTrue();
      if (disk.isHalted()) {
        model.batches.addAll(batches); // The process died in the write, so any prefix may stay.
      }
    }
  }

  private void deleteBefore() {
    long offset = random.nextLong(fixture.log.startOffset(), model.endOffset() + 1);
    allowedStart = Math.max(allowedStart, offset);
    fixture
        .log
        .deleteBefore(offset)
        .onSuccess(done -> promisedStart = Math.max(promisedStart, offset));
  }

  private void truncate() {
    if (random.nextInt(4) == 0) {
      disk.haltAfter(random.nextInt(40));
    }
    // Work that is under way goes first, and may move the start.
    fixture.workers.finish(fixture.log.truncateTo(model.endOffset()));
    checkStartMovedWithReason();
    long start = fixture.log.startOffset();
    long offset = Math.max(0, model.endOffset() - random.nextInt(random.nextBoolean() ? 8 : 60));
    boolean restart = random.nextInt(8) == 0;
    offset += restart ? random.nextInt(100) : 0;
    long end = model.boundaryAtOrBelow(offset);
    if (restart || offset < start || end < start) {
      makeRoom();
      restarting = OptionalLong.of(restart ? offset : Math.min(offset, start));
    }
    readers.read();
    readers.lookUp();
    Future<Void> done =
        restart ? fixture.log.truncateFullyAndStartAt(offset) : fixture.log.truncateTo(offset);
    fixture.workers.finish(done);
    readers.truncatedTo(fixture.log.endOffset());
    promisedEnd = restarting.isPresent() ? promisedEnd : Math.min(promisedEnd, end);
    mayForget = true;
    if (done.failed()) {
      assertThat(disk.isHalted() || lostWrites).as("%s", done.cause()).isTrue();
      disk.halt();
    } else if (restarting.isPresent()) {
      restarted();
    } else {
      model.truncateTo(offset);
      promisedEnd = end;
    }
    if (!disk.isHalted()) {
      checkStateEqualsReplay();
      checkEpochs();
    }
  }

  private void restarted() {
    model.restartAt(restarting.getAsLong());
    promisedEnd = model.origin;
    promisedStart = model.origin;
    allowedStart = model.origin;
    restarting = OptionalLong.empty();
  }

  private void corruptIndex() throws IOException {
    try {
      for (Path index : fixture.files(".index")) {
        byte[] bytes = disk.readAll(index);
        switch (bytes.length == 0 ? 0 : random.nextInt(4)) {
          case 0 -> disk.delete(index);
          case 1 -> fixture.flip(index, random.nextInt(bytes.length), 1 << random.nextInt(8));
          case 2 -> fixture.shorten(index, random.nextInt(bytes.length));
          default -> fixture.overwrite(index, 0, oldIndexes.getOrDefault(index, bytes));
        }
        oldIndexes.put(index, bytes);
      }
    } catch (IOException failure) {
      if (!full && !disk.isHalted()) {
        throw failure;
      }
    }
  }

  private void closeAndReopen() throws IOException {
    fixture.workers.drain();
    readers.releaseAll();
    Future<Void> closed =
        fixture.workers.finish(fixture.log.close().eventually(fixture.store::close));
    fixture.workers.drain();
    if (!disk.isHalted() && !(lostWrites && closed.failed())) {
      assertThat(closed.cause()).isNull();
      assertThat(disk.openFiles()).as("no pin or open file leaks").isZero();
      promisedEnd = model.endOffset();
    }
    crash();
  }

  private void crash() throws IOException {
    readers.throwViolation();
    readers.abandonSlices();
    boolean keepsAll = !disk.isHalted();
    do {
      if (random.nextBoolean()) {
        disk.crash();
        keepsAll = false;
      } else {
        disk.kill();
      }
      if (random.nextInt(4) == 0) {
        disk.haltAfter(random.nextInt(20));
      }
      if (!disk.exists(fixture.folder) || restarting.isPresent()) {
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
    lostWrites = false;
    disk.haltAfter(Integer.MAX_VALUE);
    if (keepsAll) {
      assertThat(fixture.log.endOffset())
          .as("a killed process loses nothing")
          .isEqualTo(model.endOffset());
    }
    fixture.await(fixture.log.syncRecovered());
    checkSurvivors();
  }

  private void checkSurvivors() throws IOException {
    Log log = fixture.log;
    if (restarting.equals(OptionalLong.of(log.startOffset())) && log.sizeBytes() == 0) {
      restarted();
    }
    restarting = OptionalLong.empty();
    assertThat(log.endOffset()).as("flushed records survive").isGreaterThanOrEqualTo(promisedEnd);
    assertThat(log.startOffset())
        .as("deleted records stay so")
        .isGreaterThanOrEqualTo(promisedStart);
    assertThat(log.damage().ranges()).isEmpty();
    model.truncateTo(log.endOffset());
    assertThat(log.endOffset()).as("nothing is made up").isEqualTo(model.endOffset());
    if (fixture.settings.retentionBytes() >= 0) {
      allowedStart = Math.max(allowedStart, log.startOffset()); // The lost tail counted too.
    }
    assertThat(fixture.readFrom(log.startOffset()))
        .as("what survives is a prefix")
        .isEqualTo(StoredBatch.buffers(model.between(log.startOffset(), Long.MAX_VALUE)));
    checkStateEqualsReplay();
    checkEpochs();
  }

  private void checkStateEqualsReplay() {
    long from = mayForget ? fixture.log.startOffset() : 0;
    List<AppliedBatches.Applied> applied = fixture.state.applied;
    List<AppliedBatches.Applied> needed =
        model.between(from, Long.MAX_VALUE).stream().map(StoredBatch::applied).toList();
    assertThat(applied.subList(Math.max(0, applied.size() - needed.size()), applied.size()))
        .as("state equals replay")
        .isEqualTo(needed);
    assertThat(fixture.state.offsets()).isSorted().doesNotHaveDuplicates();
    assertThat(model.batches.stream().map(StoredBatch::applied).toList().containsAll(applied))
        .as("state knows of no dropped batch")
        .isTrue();
  }

  private void checkEpochs() {
    long start = fixture.log.startOffset();
    for (StoredBatch batch : model.between(start, Long.MAX_VALUE)) {
      assertThat(fixture.log.epochAt(batch.next() - 1)).hasValue(batch.epoch());
      assertThat(fixture.log.endOfEpoch(batch.epoch()))
          .as("epochs end where the next begins")
          .contains(new EpochEnd(batch.epoch(), model.endOfEpoch(batch.epoch(), start)));
    }
  }

  private void checkStartMovedWithReason() {
    long start = fixture.log.startOffset();
    long limit = fixture.settings.retentionBytes();
    if (start > allowedStart && (limit < 0 || fixture.log.sizeBytes() < limit)) {
      for (StoredBatch batch : model.between(allowedStart, start)) {
        long newest = Math.max(appendedMs.get(batch.base()), Collections.max(batch.timestamps()));
        assertThat(fixture.settings.retentionMs() >= 0 && fixture.nowMs - newest > RETENTION_MS)
            .as("retention deletes only what is due")
            .isTrue();
      }
    }
    allowedStart = Math.max(allowedStart, start);
  }
}
