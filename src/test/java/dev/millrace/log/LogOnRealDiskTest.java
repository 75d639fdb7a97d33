package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.RealDisk;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.read.Slice;
import dev.millrace.model.ErrorCode;
import dev.millrace.record.Batch;
import dev.millrace.record.CompressionCodec;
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
  private LogFixture fixture;

  @BeforeEach
  void open() {
    fixture =
        new LogFixture(new RealDisk(), folder.resolve("logs/events-0"), LogFixture.KEEP_ALL, 1)
            .open();
  }

  @AfterEach
  void close() {
    fixture.close();
  }

  @Test
  void aSegmentIsExactlyItsBatchesAndASliceIsARegionOfIt() throws IOException {
    fixture.append(3, 100);
    List<StoredBatch> large =
        LongStream.range(3, 7)
            .mapToObj(n -> StoredBatch.of(n, 0, CompressionCodec.NONE, 700_000, n))
            .toList();
    ByteBuf direct = Unpooled.directBuffer().writeBytes(large.get(0).bytes().duplicate());
    ByteBuf second = large.get(1).bytes();
    ByteBuf inPieces =
        Unpooled.wrappedBuffer(second.copy(0, 30), second.copy(30, second.readableBytes() - 30));
    fixture.log.append(List.of(direct, inPieces), fixture.nowMs);
    fixture.log.append(StoredBatch.buffers(large.subList(2, 4)), fixture.nowMs);
    direct.release();
    inPieces.release();
    fixture.appended.addAll(large);
    fixture.append(1, 3_000_000);

    ByteBuf all =
        Unpooled.copiedBuffer(StoredBatch.buffers(fixture.appended).toArray(new ByteBuf[0]));
    assertThat(Files.readAllBytes(fixture.segment(0))).isEqualTo(ByteBufUtil.getBytes(all));
    fixture.close();
    Slice slice = fixture.open().await(fixture.log.read(1, 3, 10_000, false));
    ByteBuffer region = ByteBuffer.allocate(slice.size());
    slice.channel().read(region, slice.position());
    slice.release();
    assertThat(Unpooled.wrappedBuffer(region.flip())).isEqualTo(all.slice(170, 340));
    fixture.assertHoldsAllAppended();
  }

  @Test
  void tornTailsOfEveryKindAreTruncated() throws IOException {
    byte[] whole = ByteBufUtil.getBytes(StoredBatch.of(0, 0, CompressionCodec.NONE, 30, 1).bytes());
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
      fixture.append(1, 30);
      long size = fixture.log.sizeBytes();
      Files.write(fixture.segment(0), tail, StandardOpenOption.APPEND);

      fixture.open().assertHoldsAllAppended();
      assertThat(Files.size(fixture.segment(0))).isEqualTo(size);
    }
  }

  @Test
  void aSliceOutlivesTheDeletionOfItsLog() throws IOException {
    fixture.append(3, 100);
    Slice slice = fixture.await(fixture.read(0));
    fixture.await(fixture.log.delete());

    assertThat(fixture.folder).doesNotExist();
    assertThat(fixture.errorOf(fixture.read(0)).code()).isEqualTo(ErrorCode.NOT_LEADER_OR_FOLLOWER);
    assertThat(StoredBatch.split(slice)).isEqualTo(StoredBatch.buffers(fixture.appended));
    slice.release();
    fixture.workers.drain();
    assertThat(slice.channel().isOpen()).isFalse();
  }

  @Test
  void anInterruptedReaderDoesNotCloseTheFileForOthers() throws IOException {
    fixture.append(1, 100);
    Slice slice = fixture.await(fixture.read(0));
    Thread.currentThread().interrupt();
    try {
      StoredBatch.split(slice);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
    slice.release();
    fixture.append(1, 100);
    fixture.assertHoldsAllAppended();
  }

  /** The file is sparse, and a snapshot covers the hole, so that the test writes little. */
  @Test
  void positionsWorkUpToTwoGibibytes() throws IOException {
    long hole = Integer.MAX_VALUE - 100_000L;
    SegmentInfo segment = new SegmentInfo(0, 1000, hole, 0, fixture.nowMs, fixture.nowMs);
    LogSnapshot snapshot =
        new LogSnapshot(List.of(segment), LeaderEpochHistory.EMPTY, ByteBuffer.allocate(0));
    new LogFolder(fixture.disk, fixture.folder)
        .checkpoints()
        .write(new Checkpoint(snapshot.recoveryPoint(), 0, fixture.nowMs), snapshot.encode());
    fixture.overwrite(fixture.segment(0), hole - 1, new byte[1]);
    fixture.settings = LogFixture.segmentsOf(Integer.MAX_VALUE);
    fixture.open().append(12, 10_000);

    assertThat(fixture.segmentBases()).containsExactly(0L, 1009L);
    assertThat(fixture.readFrom(1000)).isEqualTo(StoredBatch.buffers(fixture.appended));
    fixture.close();
    assertThat(fixture.open().readFrom(1000)).isEqualTo(StoredBatch.buffers(fixture.appended));
  }
}
