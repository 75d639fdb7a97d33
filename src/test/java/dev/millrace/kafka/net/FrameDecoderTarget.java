package dev.millrace.kafka.net;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.millrace.fuzz.Choices;
import dev.millrace.fuzz.Target;
import dev.millrace.kafka.protocol.FatalRequestException;
import dev.millrace.testing.Batches;
import dev.millrace.testing.Wire;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.MetadataRequestData;

/** A connection's bytes: the same frames however they are cut, and no memory beyond what came. */
public final class FrameDecoderTarget implements Target {
  private static final int MAX_BYTES = 1 << 20;
  private static final String HUNG_UP = "hung up";

  @Override
  public List<byte[]> seeds() {
    byte[] frame = Wire.frame(new MetadataRequestData(), 9, 1);
    return List.of(Choices.seed(Batches.joined(frame, frame, frame), 1, 3, 40, 9));
  }

  @Override
  public void run(Choices input) {
    boolean isAuthenticated = input.flag();
    byte[] sizes = input.take(3);
    byte[] bytes = input.rest();
    List<Object> expected = plainly(bytes, isAuthenticated ? MAX_BYTES : 64 << 10);
    assertEquals(expected, read(List.of(bytes), isAuthenticated));
    assertEquals(expected, read(Choices.cut(bytes, sizes), isAuthenticated));
  }

  private static List<Object> read(List<byte[]> reads, boolean isAuthenticated) {
    var allocator = new UnpooledByteBufAllocator(false, true);
    var frames = new FrameDecoder(allocator, MAX_BYTES, () -> isAuthenticated);
    List<Object> found = new ArrayList<>();
    long came = 0;
    boolean isBad = false;
    for (int i = 0; i < reads.size() && !isBad; i++) {
      byte[] read = reads.get(i);
      came += read.length;
      try {
        frames.add(allocator.heapBuffer(read.length).writeBytes(read));
      } catch (FatalRequestException bad) {
        isBad = true;
      }
      assertTrue(allocator.metric().usedDirectMemory() <= 4 * came, "Memory follows what came");
      while (frames.peek() != null) {
        ByteBuf frame = frames.take();
        found.add(ByteBuffer.wrap(ByteBufUtil.getBytes(frame)));
        frame.release();
      }
      assertEquals(allocator.metric().usedDirectMemory(), frames.heldBytes());
    }
    frames.dropAll();
    assertEquals(0, allocator.metric().usedDirectMemory() + allocator.metric().usedHeapMemory());
    if (isBad) {
      found.add(HUNG_UP);
    }
    return found;
  }

  private static List<Object> plainly(byte[] bytes, int maxBytes) {
    List<Object> found = new ArrayList<>();
    for (ByteBuffer in = ByteBuffer.wrap(bytes); in.remaining() >= Integer.BYTES; ) {
      int size = in.getInt();
      if (size < 10 || size > maxBytes) {
        found.add(HUNG_UP);
        break;
      }
      if (size > in.remaining()) {
        break;
      }
      found.add(in.slice(in.position(), size));
      in.position(in.position() + size);
    }
    return found;
  }
}
