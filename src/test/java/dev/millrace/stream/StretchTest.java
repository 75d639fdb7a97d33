package dev.millrace.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.model.PartitionId;
import dev.millrace.model.Payload;
import dev.millrace.partition.Bounds;
import dev.millrace.partition.PartitionRequest.Chunk;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.Message;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class StretchTest {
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
  void passesControlBatchesWithoutShowingThem() throws IOException {
    ByteBuf batches =
        Unpooled.wrappedBuffer(batch(0, 0), batch(1, CONTROL), batch(2, 0), batch(3, CONTROL));
    var chunk = new Chunk(new Stored(batches), 4, new Bounds(0, 4, 0));
    Stretch stretch = Stretch.decode(new PartitionId(new UUID(1, 1), 0), 0, chunk);
    assertThat(stretch.spanAt(0).open()).extracting(Entry::offset).containsExactly(0L, 2L);
    assertThat(stretch.next()).isEqualTo(4);
    assertThat(batches.refCnt()).isZero();
  }

  private static ByteBuf batch(long offset, int attributes) {
    return new BatchBuilder()
        .add(new Message(0, null, new byte[1], List.of()))
        .build()
        .setLong(0, offset)
        .setShort(ATTRIBUTES_AT, attributes);
  }
}
