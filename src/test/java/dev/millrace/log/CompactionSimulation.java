package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.record.Batch;
import dev.millrace.record.Codec;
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
  private final LogRig rig;
  private final KeyedModel model = new KeyedModel();
  private final int keys;
  private final int maxValueBytes;

  /** The epoch of each batch that was appended, by base offset. */
  private final TreeMap<Long, Integer> batches = new TreeMap<>();

  private final List<Slice> held = new ArrayList<>();
  private final List<List<ByteBuf>> heldBytes = new ArrayList<>();
  private final List<Throwable> violations = new ArrayList<>();
  private long promisedEnd;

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
            compaction);
    rig = new LogRig(disk, Path.of("/data/logs/table-0"), settings, random.nextLong()).open();
  }

  void run(int steps) throws IOException {
    for (int i = 0; i < steps; i++) {
      act();
      if (disk.isHalted()) {
        crash();
      }
      assertThat(violations).isEmpty();
      assertThat(rig.log.failure()).as("only a failed sync takes a log offline").isNull();
    }
    crash();
    compactWholly();
  }

  private void act() throws IOException {
    int dice = random.nextInt(100);
    if (dice < 25) {
      append();
    } else if (dice < 33) {
      model.committed = random.nextLong(model.committed, rig.log.endOffset() + 1);
      model.tombstonesBelow = Math.max(model.tombstonesBelow, random.nextLong(model.committed + 1));
    } else if (dice < 48) {
      pass(random.nextInt(4) == 0 ? random.nextInt(30_000) : random.nextInt(1500));
      compact();
    } else if (dice < 80) {
      for (int n = random.nextInt(12); n >= 0; n--) {
        rig.workers.step();
      }
    } else if (dice < 90) {
      read();
    } else {
      disturb();
    }
  }

  private void disturb() throws IOException {
    switch (random.nextInt(12)) {
      case 0 -> rig.log.deleteBefore(random.nextLong(model.committed / 2 + 1));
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
        long end = rig.log.endOffset();
        rig.log.flush().onSuccess(done -> promisedEnd = Math.max(promisedEnd, end));
      }
      default -> makeRoom();
    }
  }

  private void makeRoom() {
    disk.makeRoom();
    full = false;
  }

  private void pass(long ms) {
    rig.nowMs += ms;
    model.oldEnoughMs = rig.nowMs - TOMBSTONE_MS;
    rig.log.applyRetention(rig.nowMs, model.committed);
  }

  private Future<Void> compact() {
    var budget =
        Budgets.withoutRest(rig.workers, 1 << random.nextInt(6, 13), 1 << random.nextInt(7, 16));
    return rig.log
        .compact(new CompactionLimits(model.committed, model.tombstonesBelow), budget)
        .onFailure(this::noteFailure);
  }

  private void noteFailure(Throwable failure) {
    boolean isExcused =
        failure instanceof Refusal refusal
            ? refusal.code() != ErrorCode.CORRUPT_MESSAGE || disk.isHalted()
            : failure instanceof IOException && (wasEverFull || disk.isHalted());
    if (!isExcused) {
      violations.add(failure);
    }
  }

  private void append() {
    rig.epoch += random.nextInt(12) == 0 ? 1 : 0;
    long base = rig.log.endOffset();
    List<Keyed> records = new ArrayList<>();
    for (int n = random.nextInt(6); n >= 0; n--) {
      String key = random.nextInt(60) == 0 ? null : "k" + random.nextInt(keys);
      String value =
          random.nextInt(5) == 0
              ? null
              : random.nextInt() + "v".repeat(random.nextInt(maxValueBytes));
      records.add(
          new Keyed(
              base + records.size(), rig.epoch, rig.nowMs - random.nextInt(5000), key, value));
    }
    try {
      rig.log.append(
          List.of(Keyed.batchOf(records, random.nextInt(10) == 0 ? Codec.GZIP : Codec.NONE)),
          rig.nowMs);
    } catch (IOException refused) {
      assertThat(full || disk.isHalted()).as("%s", refused).isTrue();
      if (!disk.isHalted()) {
        return;
      }
    }
    model.add(records, rig.nowMs);
    batches.put(base, rig.epoch);
  }

  /** The read overlaps with whatever is under way, and its slice is held for long. */
  private void read() {
    long offset = random.nextLong(rig.log.startOffset(), rig.log.endOffset() + 1);
    boolean atEnd = offset == rig.log.endOffset();
    rig.log.newest(rig.log.endOffset()).onFailure(this::noteFailure);
    rig.read(offset)
        .onFailure(this::noteFailure)
        .onSuccess(
            slice -> {
              held.add(slice);
              heldBytes.add(null);
              try {
                heldBytes.set(held.size() - 1, Stored.split(slice));
                assertThat(atEnd || offset >= rig.log.endOffset() || slice.nextOffset() > offset)
                    .as("a read gets on")
                    .isTrue();
                assertThat(model.records.containsAll(Keyed.in(Stored.split(slice)))).isTrue();
              } catch (IOException | AssertionError failure) {
                noteFailure(failure);
              }
            });
  }

  private void releaseHeld() {
    for (int i = 0; i < held.size(); i++) {
      try {
        assertThat(Stored.split(held.get(i)))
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

  /** Now and then it takes committed records, as a replica does to get rid of damage. */
  private void truncate() throws IOException {
    boolean deep = random.nextInt(4) == 0;
    if (deep) {
      crash();
      model.forgetGone();
    }
    releaseHeld();
    long floor = Math.max(rig.log.startOffset(), deep ? 0 : model.committed);
    long offset = random.nextLong(floor, rig.log.endOffset() + 1);
    Long base = batches.ceilingKey(offset);
    if (base == null || (deep && rig.log.startOffset() > 0)) {
      return;
    }
    stateMayForget = true;
    makeRoom(); // A cut down to the start begins a new folder.
    if (deep) {
      promisedEnd = 0;
      disk.haltAfter(random.nextInt(100));
    }
    Future<Void> done = rig.workers.finish(rig.log.truncateTo(base));
    promisedEnd = Math.min(promisedEnd, rig.log.endOffset());
    if (done.succeeded()) {
      model.truncateTo(rig.log.endOffset());
      batches.tailMap(rig.log.endOffset()).clear();
    } else {
      assertThat(disk.isHalted()).as("%s", done.cause()).isTrue();
    }
    held.forEach(Slice::release);
    held.clear();
    heldBytes.clear();
  }

  private void close() throws IOException {
    Future<Void> closed = rig.workers.finish(rig.log.close());
    List<Path> atClose = disk.isHalted() ? null : listQuietly();
    rig.workers.drain();
    releaseHeld();
    rig.workers.drain();
    List<Path> later = listQuietly();
    if (!disk.isHalted()) {
      assertThat(closed.cause()).isNull();
      assertThat(later).as("a closed log leaves its folder alone").isEqualTo(atClose);
      assertThat(later).noneMatch(path -> path.toString().contains("draft"));
      assertThat(disk.openFiles()).as("no open file leaks").isZero();
      promisedEnd = rig.log.endOffset();
    }
    crash();
  }

  private List<Path> listQuietly() {
    try {
      return disk.list(rig.folder);
    } catch (IOException halted) {
      return null;
    }
  }

  private void crash() throws IOException {
    releaseHeld();
    long promisedCompacted = rig.log.compactedOffset();
    do {
      if (random.nextBoolean()) {
        disk.crash();
      } else {
        disk.kill();
      }
      if (random.nextInt(3) == 0) {
        disk.haltAfter(random.nextInt(25));
      }
      if (!disk.exists(rig.folder)) {
        makeRoom();
      }
      Future<Log> opened = rig.tryOpen();
      assertThat(opened.succeeded() || disk.isHalted()).as("%s", opened.cause()).isTrue();
    } while (disk.isHalted());
    disk.haltAfter(Integer.MAX_VALUE);
    assertThat(rig.log.endOffset())
        .as("flushed records survive")
        .isGreaterThanOrEqualTo(promisedEnd);
    assertThat(rig.log.compactedOffset())
        .as("progress survives")
        .isGreaterThanOrEqualTo(promisedCompacted);
    assertThat(rig.log.firstMissingOffset()).isEmpty();
    model.truncateTo(rig.log.endOffset());
    batches.tailMap(rig.log.endOffset()).clear();
    check();
  }

  private List<Keyed> check() throws IOException {
    long start = rig.log.startOffset();
    List<ByteBuf> stored = rig.readFrom(start);
    List<Keyed> found = Keyed.in(stored).stream().filter(each -> each.offset() >= start).toList();
    model.check(found, start, rig.log.compactedOffset());
    assertThat(rig.await(rig.log.newest(Long.MAX_VALUE)).map(TimedOffset::timestamp))
        .isEqualTo(found.stream().map(Keyed::timestamp).max(Long::compare));
    EpochHistory copied = EpochHistory.EMPTY;
    for (ByteBuf batch : stored) {
      copied = copied.with(Batch.of(batch));
    }
    // A history that is rebuilt from the batches cannot tell of a gap that the log starts in.
    long known =
        stateMayForget && start > 0 && !stored.isEmpty()
            ? Batch.of(stored.get(0)).baseOffset()
            : start;
    for (long base : batches.tailMap(Math.max(start, known)).keySet()) {
      assertThat(rig.log.epochAt(base)).as("epochs survive").hasValue(batches.get(base));
      if (start == 0) {
        assertThat(copied.at(base)).as("a copy has the same epochs").hasValue(batches.get(base));
      }
    }
    if (!stateMayForget && !(wasEverFull && start > 0)) {
      assertThat(rig.state.offsets())
          .as("the state survives")
          .isEqualTo(List.copyOf(batches.keySet()));
    }
    return found;
  }

  private void compactWholly() throws IOException {
    makeRoom();
    model.committed = rig.log.endOffset();
    model.tombstonesBelow = Long.MAX_VALUE;
    for (int round = 0; round < 2; round++) {
      pass(60_000);
      rig.workers.drain();
      for (int n = 0;
          rig.log.needsCompaction(new CompactionLimits(model.committed, Long.MAX_VALUE));
          n++) {
        assertThat(n).as("compaction comes to an end").isLessThan(1000);
        rig.await(compact());
      }
    }
    assertThat(check()).isEqualTo(model.whollyCompacted(rig.log.startOffset()));
  }
}
