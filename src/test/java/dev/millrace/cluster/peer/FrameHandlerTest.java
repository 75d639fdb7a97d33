package dev.millrace.cluster.peer;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.embedded.EmbeddedChannel;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A connection that, like the peer link, allows large frames once it has had its first. */
class FrameHandlerTest {
  private static final int MAX_HANDSHAKE_BYTES = 64 << 10;

  private final EmbeddedChannel channel = new EmbeddedChannel();
  private final List<byte[]> received = new ArrayList<>();
  private final List<ByteBuf> reads = new ArrayList<>();

  @BeforeEach
  void connect() {
    new FrameHandler() {
      @Override
      void receive(Channel from, ByteBuf frame) {
        received.add(ByteBufUtil.getBytes(frame));
        allowLargeFrames();
      }
    }.addTo(channel);
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 1000, Integer.MAX_VALUE})
  void framesArriveWholeHoweverTheyAreSplitIntoReads(int bytesPerRead) {
    byte[][] frames = {frame(MAX_HANDSHAKE_BYTES), frame(MAX_HANDSHAKE_BYTES + 1), frame(1)};
    ByteBuffer stream = ByteBuffer.allocate(3 * MAX_HANDSHAKE_BYTES);
    for (byte[] frame : frames) {
      stream.putInt(frame.length).put(frame);
    }

    read(stream.flip(), bytesPerRead);

    assertThat(received).containsExactly(frames);
    assertThat(channel.isOpen()).isTrue();
    assertThat(reads).allMatch(read -> read.refCnt() == 0);
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 0, MAX_HANDSHAKE_BYTES + 1})
  void aFirstFrameOfAnImpossibleLengthClosesTheConnectionBeforeItsBodyArrives(int length) {
    read(ByteBuffer.allocate(4).putInt(length).flip(), 4);

    assertThat(channel.isOpen()).isFalse();
    assertThat(received).isEmpty();
    assertThat(reads).allMatch(read -> read.refCnt() == 0);
  }

  @Test
  void anUnfinishedFrameIsReleasedWhenTheConnectionCloses() {
    read(ByteBuffer.allocate(50).putInt(0, 100), 10);

    FrameHandler.close(channel);

    assertThat(received).isEmpty();
    assertThat(reads).allMatch(read -> read.refCnt() == 0);
  }

  private void read(ByteBuffer stream, int bytesPerRead) {
    while (stream.hasRemaining()) {
      byte[] part = new byte[Math.min(bytesPerRead, stream.remaining())];
      stream.get(part);
      ByteBuf read = Unpooled.wrappedBuffer(part);
      reads.add(read);
      channel.writeInbound(read);
    }
  }

  private static byte[] frame(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }
}
