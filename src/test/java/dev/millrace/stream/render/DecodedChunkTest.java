package dev.millrace.stream.render;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.model.PartitionId;
import dev.millrace.model.Payload;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.RecordContents;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class DecodedChunkTest {
  private static final int ATTRIBUTES_AT = 21;
  private static final int CONTROL = 0x20;

  private record Stored(ByteBuf batches) implements Payload {
    @Override
    public int size() {
      return batches.readableBytes();
    }

    @Override
    public void copyTo(ByteBuf target) {
      target.writeBytes(batches, 0, size());
    }

    @Override
    public void release() {
      batches.release();
    }
  }

  @Test
  void skipsControlBatches() throws IOException {
    ByteBuf batches =
        Unpooled.wrappedBuffer(batch(0, 0), batch(1, CONTROL), batch(2, 0), batch(3, CONTROL));
    var chunk = new ReadResult(new Stored(batches), 4, new OffsetBounds(0, 4, 0));
    DecodedChunk decoded =
        DecodedChunk.decode(FetchedBatches.copyOf(new PartitionId(new UUID(1, 1), 0), 0, chunk));
    assertThat(decoded.spanAt(0).decode())
        .extracting(DecodedRecord::offset)
        .containsExactly(0L, 2L);
    assertThat(decoded.next()).isEqualTo(4);
    assertThat(batches.refCnt()).isZero();
  }

  private static ByteBuf batch(long offset, int attributes) {
    return new BatchBuilder()
        .add(new RecordContents(0, null, new byte[1], List.of()))
        .build()
        .setLong(0, offset)
        .setShort(ATTRIBUTES_AT, attributes);
  }
}
