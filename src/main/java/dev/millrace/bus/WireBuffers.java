package dev.millrace.bus;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.millrace.model.MemoryPayload;
import dev.millrace.model.Payload;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/** Sends {@link ByteBuf}s and {@link Payload}s as CBOR byte strings, and avoids copying them. */
final class WireBuffers extends SimpleModule {
  private static final long serialVersionUID = 1L;

  WireBuffers() {
    addSerializer(ByteBuf.class, new BufferWriter());
    addSerializer(Payload.class, new PayloadWriter());
    addDeserializer(ByteBuf.class, new BufferReader());
    addDeserializer(Payload.class, new PayloadReader());
  }

  private static void write(byte[] immutable, int from, int count, JsonGenerator out)
      throws IOException {
    if (out.getOutputTarget() instanceof GatheringOutputStream message) {
      message.borrow(immutable);
    }
    out.writeBinary(immutable, from, count);
  }

  /** The parser reads from one whole array and writes out parts of it, which are kept as views. */
  private static ByteBuf read(JsonParser in) throws IOException {
    List<ByteBuf> parts = new ArrayList<>(1);
    in.readBinaryValue(
        new OutputStream() {
          @Override
          public void write(int value) {
            write(new byte[] {(byte) value}, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int from, int count) {
            parts.add(Unpooled.wrappedBuffer(bytes, from, count));
          }
        });
    return Unpooled.wrappedBuffer(parts.toArray(ByteBuf[]::new));
  }

  private static final class BufferWriter extends JsonSerializer<ByteBuf> {
    @Override
    public void serialize(ByteBuf bytes, JsonGenerator out, SerializerProvider unused)
        throws IOException {
      // A pooled buffer's memory is used again as soon as it is released.
      if (bytes.hasArray() && bytes.alloc() instanceof UnpooledByteBufAllocator) {
        write(bytes.array(), bytes.arrayOffset() + bytes.readerIndex(), bytes.readableBytes(), out);
      } else {
        write(ByteBufUtil.getBytes(bytes), 0, bytes.readableBytes(), out);
      }
      bytes.release();
    }
  }

  private static final class PayloadWriter extends JsonSerializer<Payload> {
    @Override
    public void serialize(Payload payload, JsonGenerator out, SerializerProvider unused)
        throws IOException {
      try {
        byte[] bytes = new byte[payload.size()];
        payload.copyTo(Unpooled.wrappedBuffer(bytes).clear());
        write(bytes, 0, bytes.length, out);
      } finally {
        payload.release();
      }
    }
  }

  private static final class BufferReader extends JsonDeserializer<ByteBuf> {
    @Override
    public ByteBuf deserialize(JsonParser in, DeserializationContext unused) throws IOException {
      return read(in);
    }
  }

  private static final class PayloadReader extends JsonDeserializer<Payload> {
    @Override
    public Payload deserialize(JsonParser in, DeserializationContext unused) throws IOException {
      return new MemoryPayload(read(in));
    }
  }
}
