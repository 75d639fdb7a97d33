package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.record.Batch;
import dev.millrace.record.Codec;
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

/** Any one harm to any flushed segment. */
class LogDamagePropertyTest {
  private enum Harm {
    FLIPPED_HEADER,
    FLIPPED_ANYWHERE,
    ZEROED,
    SHORTENED,
    DELETED
  }

  @Property(tries = 800, seed = "1", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void damageIsNeverServedOrCutAndTheRestStaysReadable(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    FakeDisk harmed = new FakeDisk(seed);
    boolean large = random.nextInt(4) == 0;
    LogRig rig = LogRig.on(harmed, LogRig.segmentsOf(large ? 150_000 : 3000));
    for (int i = 0; i < 40; i++) {
      rig.epoch += random.nextInt(10) == 0 ? 1 : 0;
      long[] times = random.longs(1 + random.nextInt(3), 0, 1000).toArray();
      int valueBytes = random.nextInt(large ? 9000 : 200);
      rig.append(Stored.of(rig.log.endOffset(), rig.epoch, Codec.NONE, valueBytes, times));
      if (random.nextInt(10) == 0) {
        rig.flush();
      }
    }
    long end = rig.log.endOffset();
    boolean closed = random.nextBoolean();
    rig.await(closed ? rig.log.close() : rig.log.flush());
    harmed.kill();
    Set<Stored> hit = harm(rig, random, closed);
    harmed.writeBack();

    rig.open();
    assertThat(rig.log.startOffset()).isZero();
    assertThat(rig.log.endOffset()).as("offsets are never reused").isEqualTo(end);
    rig.append(1, 10);
    rig.assertLostOnly(hit);
    rig.flush();
    if (closed) {
      harmed.writeBack(); // A power cut could tear the saved history that exposes a changed epoch.
    }
    harmed.crash();
    rig.open().assertLostOnly(hit);
  }

  /** Returns the batches whose bytes changed. */
  private static Set<Stored> harm(LogRig rig, Random random, boolean epochsKnown)
      throws IOException {
    List<Long> bases = rig.segmentBases();
    int index = random.nextInt(bases.size());
    long end = index + 1 < bases.size() ? bases.get(index + 1) : Long.MAX_VALUE;
    List<Stored> batches =
        rig.appended.stream().filter(b -> b.base() >= bases.get(index) && b.base() < end).toList();
    Path path = rig.segment(bases.get(index));
    int size = (int) rig.sizeOf(path);
    int victim = random.nextInt(batches.size());
    int start = batches.subList(0, victim).stream().mapToInt(Stored::size).sum();
    int inside =
        Batch.CHECKED_FROM + random.nextInt(batches.get(victim).size() - Batch.CHECKED_FROM);
    switch (Harm.values()[random.nextInt(Harm.values().length)]) {
      case FLIPPED_HEADER -> {
        // A changed leader epoch shows only against a history that was saved before.
        int at = random.nextInt(epochsKnown ? Batch.CHECKED_FROM : Batch.PREFIX_BYTES);
        rig.flip(path, start + at, 1 << random.nextInt(8));
      }
      case FLIPPED_ANYWHERE -> rig.flip(path, start + inside, 1 << random.nextInt(8));
      case ZEROED ->
          rig.overwrite(path, start + inside, new byte[Math.min(512, size - start - inside)]);
      case SHORTENED -> rig.shorten(path, start + (random.nextBoolean() ? 0 : inside));
      case DELETED -> rig.disk.delete(path);
    }
    ByteBuf left =
        Unpooled.wrappedBuffer(rig.disk.exists(path) ? rig.disk.readAll(path) : new byte[0]);
    Set<Stored> hit = new HashSet<>();
    for (Stored batch : batches) {
      if (!left.readSlice(Math.min(batch.size(), left.readableBytes())).equals(batch.bytes())) {
        hit.add(batch);
      }
    }
    return hit;
  }
}
