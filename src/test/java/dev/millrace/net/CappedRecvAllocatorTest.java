package dev.millrace.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.RecvByteBufAllocator.ExtendedHandle;
import org.junit.jupiter.api.Test;

class CappedRecvAllocatorTest {
  private int capBytes = CappedRecvAllocator.MAX_BYTES;
  private final ExtendedHandle reads = new CappedRecvAllocator(() -> capBytes).newHandle();

  @Test
  void aConnectionGetsLargeBuffersOnlyAfterItHasFilledAModestOne() {
    assertThat(roomForReadOf(10_000)).isEqualTo(2048);
    assertThat(roomForReadOf(10_000)).isEqualTo(16 << 10);
    assertThat(roomForReadOf(1 << 20)).isEqualTo(16 << 10);
    assertThat(roomForReadOf(1 << 20)).isGreaterThan(16 << 10);
    capBytes = 4096;
    assertThat(roomForReadOf(1 << 20)).isEqualTo(4096);
  }

  private int roomForReadOf(int waitingBytes) {
    ByteBuf buffer = reads.allocate(UnpooledByteBufAllocator.DEFAULT);
    int room = buffer.writableBytes();
    buffer.release();
    reads.attemptedBytesRead(room);
    reads.lastBytesRead(Math.min(room, waitingBytes));
    return room;
  }
}
