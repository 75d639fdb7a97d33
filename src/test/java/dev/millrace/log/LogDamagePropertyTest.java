package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.record.Batch;
import dev.millrace.record.CompressionCodec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Any single corruption of any flushed segment. */
class LogDamagePropertyTest {
  private enum Corruption {
    FLIPPED_HEADER,
    FLIPPED_ANYWHERE,
    ZEROED,
    SHORTENED,
    DELETED
  }

  @Property(tries = 800, seed = "1", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void damageIsNeverServedOrTruncatedAndTheRestStaysReadable(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    FakeDisk disk = new FakeDisk(seed);
    boolean large = random.nextInt(4) == 0;
    LogFixture fixture = LogFixture.on(disk, LogFixture.segmentsOf(large ? 150_000 : 3000));
    for (int i = 0; i < 40; i++) {
      fixture.epoch += random.nextInt(10) == 0 ? 1 : 0;
      long[] times = random.longs(1 + random.nextInt(3), 0, 1000).toArray();
      int valueBytes = random.nextInt(large ? 9000 : 200);
      fixture.append(
          StoredBatch.of(
              fixture.log.endOffset(), fixture.epoch, CompressionCodec.NONE, valueBytes, times));
      if (random.nextInt(10) == 0) {
        fixture.flush();
      }
    }
    long end = fixture.log.endOffset();
    boolean closed = random.nextBoolean();
    fixture.await(closed ? fixture.log.close() : fixture.log.flush());
    disk.kill();
    Set<StoredBatch> damaged = corrupt(fixture, random, closed);
    disk.writeBack();

    fixture.open();
    assertThat(fixture.log.startOffset()).isZero();
    assertThat(fixture.log.endOffset()).as("offsets are never reused").isEqualTo(end);
    fixture.append(1, 10);
    fixture.assertLostOnly(damaged);
    fixture.flush();
    if (closed) {
      disk.writeBack(); // A power cut could tear the saved history that exposes a changed epoch.
    }
    disk.crash();
    fixture.open().assertLostOnly(damaged);
  }

  /** Returns the batches whose bytes changed. */
  private static Set<StoredBatch> corrupt(LogFixture fixture, Random random, boolean epochsKnown)
      throws IOException {
    List<Long> bases = fixture.segmentBases();
    int index = random.nextInt(bases.size());
    long end = index + 1 < bases.size() ? bases.get(index + 1) : Long.MAX_VALUE;
    List<StoredBatch> batches =
        fixture.appended.stream()
            .filter(b -> b.base() >= bases.get(index) && b.base() < end)
            .toList();
    Path path = fixture.segment(bases.get(index));
    int size = (int) fixture.sizeOf(path);
    int victim = random.nextInt(batches.size());
    int start = batches.subList(0, victim).stream().mapToInt(StoredBatch::size).sum();
    int inside =
        Batch.CHECKED_FROM + random.nextInt(batches.get(victim).size() - Batch.CHECKED_FROM);
    switch (Corruption.values()[random.nextInt(Corruption.values().length)]) {
      case FLIPPED_HEADER -> {
        // A changed leader epoch shows only against a history that was saved before.
        int at = random.nextInt(epochsKnown ? Batch.CHECKED_FROM : Batch.PREFIX_BYTES);
        fixture.flip(path, start + at, 1 << random.nextInt(8));
      }
      case FLIPPED_ANYWHERE -> fixture.flip(path, start + inside, 1 << random.nextInt(8));
      case ZEROED ->
          fixture.overwrite(path, start + inside, new byte[Math.min(512, size - start - inside)]);
      case SHORTENED -> fixture.shorten(path, start + (random.nextBoolean() ? 0 : inside));
      case DELETED -> fixture.disk.delete(path);
    }
    ByteBuf left =
        Unpooled.wrappedBuffer(
            fixture.disk.exists(path) ? fixture.disk.readAll(path) : new byte[0]);
    Set<StoredBatch> damaged = new HashSet<>();
    for (StoredBatch batch : batches) {
      if (!left.readSlice(Math.min(batch.size(), left.readableBytes())).equals(batch.bytes())) {
        damaged.add(batch);
      }
    }
    return damaged;
  }
}
