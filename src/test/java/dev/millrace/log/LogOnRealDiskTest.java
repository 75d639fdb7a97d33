package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.RealDisk;
import dev.millrace.model.ErrorCode;
import dev.millrace.record.Batch;
import dev.millrace.record.Codec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogOnRealDiskTest {
  @TempDir Path folder;
  private LogRig rig;

  @BeforeEach
  void open() {
    rig = new LogRig(new RealDisk(), folder.resolve("logs/events-0"), LogRig.KEEP_ALL, 1).open();
  }

  @AfterEach
  void close() {
    rig.close();
  }

  @Test
  void aSegmentIsExactlyItsBatchesAndASliceIsARegionOfIt() throws IOException {
    rig.append(3, 100);
    List<Stored> large =
        LongStream.range(3, 7).mapToObj(n -> Stored.of(n, 0, Codec.NONE, 700_000, n)).toList();
    ByteBuf direct = Unpooled.directBuffer().writeBytes(large.get(0).bytes().duplicate());
    ByteBuf second = large.get(1).bytes();
    ByteBuf inPieces =
        Unpooled.wrappedBuffer(second.copy(0, 30), second.copy(30, second.readableBytes() - 30));
    rig.log.append(List.of(direct, inPieces), rig.nowMs);
    rig.log.append(Stored.buffers(large.subList(2, 4)), rig.nowMs);
    direct.release();
    inPieces.release();
    rig.appended.addAll(large);
    rig.append(1, 3_000_000);

    ByteBuf all = Unpooled.copiedBuffer(Stored.buffers(rig.appended).toArray(new ByteBuf[0]));
    assertThat(Files.readAllBytes(rig.segment(0))).isEqualTo(ByteBufUtil.getBytes(all));
    rig.close();
    Slice slice = rig.open().await(rig.log.read(1, 3, 10_000, false));
    ByteBuffer region = ByteBuffer.allocate(slice.size());
    slice.channel().read(region, slice.position());
    slice.release();
    assertThat(Unpooled.wrappedBuffer(region.flip())).isEqualTo(all.slice(170, 340));
    rig.assertHoldsAllAppended();
  }

  @Test
  void tornTailsOfEveryKindAreCut() throws IOException {
    byte[] whole = ByteBufUtil.getBytes(Stored.of(0, 0, Codec.NONE, 30, 1).bytes());
    byte[] huge = ByteBuffer.allocate(92).putLong(9).putInt(Integer.MAX_VALUE).array();
    byte[] hugeWithMagic =
        ByteBuffer.allocate(92).putLong(9).putInt(1 << 30).put(16, Batch.MAGIC).array();
    List<byte[]> tails =
        List.of(
            Arrays.copyOf(whole, whole.length - 5),
            new byte[4096],
            huge,
            hugeWithMagic,
            whole,
            new byte[1]);
    for (byte[] tail : tails) {
      rig.append(1, 30);
      long size = rig.log.sizeBytes();
      Files.write(rig.segment(0), tail, StandardOpenOption.APPEND);

      rig.open().assertHoldsAllAppended();
      assertThat(Files.size(rig.segment(0))).isEqualTo(size);
    }
  }

  @Test
  void aSliceOutlivesTheDeletionOfItsLog() throws IOException {
    rig.append(3, 100);
    Slice slice = rig.await(rig.read(0));
    rig.await(rig.log.delete());

    assertThat(rig.folder).doesNotExist();
    assertThat(rig.refusalOf(rig.read(0)).code()).isEqualTo(ErrorCode.NOT_LEADER_OR_FOLLOWER);
    assertThat(Stored.split(slice)).isEqualTo(Stored.buffers(rig.appended));
    slice.release();
    rig.workers.drain();
    assertThat(slice.channel().isOpen()).isFalse();
  }

  @Test
  void anInterruptedReaderDoesNotCloseTheFileForOthers() throws IOException {
    rig.append(1, 100);
    Slice slice = rig.await(rig.read(0));
    Thread.currentThread().interrupt();
    try {
      Stored.split(slice);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
    slice.release();
    rig.append(1, 100);
    rig.assertHoldsAllAppended();
  }

  /** The file is sparse, and a snapshot vouches for the hole, so that the test writes little. */
  @Test
  void positionsWorkUpToTwoGibibytes() throws IOException {
    long hole = Integer.MAX_VALUE - 100_000L;
    SegmentInfo segment = new SegmentInfo(0, 1000, hole, 0, rig.nowMs, rig.nowMs);
    Snapshot snapshot = new Snapshot(List.of(segment), EpochHistory.EMPTY, ByteBuffer.allocate(0));
    new LogFolder(rig.disk, rig.folder)
        .checkpoints()
        .write(new Checkpoint(snapshot.point(), 0, rig.nowMs), snapshot.encode());
    rig.overwrite(rig.segment(0), hole - 1, new byte[1]);
    rig.settings = LogRig.segmentsOf(Integer.MAX_VALUE);
    rig.open().append(12, 10_000);

    assertThat(rig.segmentBases()).containsExactly(0L, 1009L);
    assertThat(rig.readFrom(1000)).isEqualTo(Stored.buffers(rig.appended));
    rig.close();
    assertThat(rig.open().readFrom(1000)).isEqualTo(Stored.buffers(rig.appended));
  }
}
