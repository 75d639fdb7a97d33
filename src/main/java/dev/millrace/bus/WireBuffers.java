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
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps {@link ByteBuf}s and {@link Payload}s out of a message's body, which has only their sizes.
 * Their bytes are attached to the message, in the same order, and so are never copied by the codec.
 */
final class WireBuffers extends SimpleModule {
  private static final long serialVersionUID = 1L;

  /** A writer's attribute, under this class: where the payloads that it meets are put. */
  record Outgoing(List<Payload> payloads) {}

  /** A reader's attribute, under this class: the attached bytes, and the views of them so far. */
  record Incoming(ByteBuf rest, List<ByteBuf> taken) {
    Incoming(ByteBuf attached) {
      this(attached.slice(), new ArrayList<>());
    }
  }

  WireBuffers() {
    addSerializer(ByteBuf.class, new BufferWriter());
    addSerializer(Payload.class, new PayloadWriter());
    addDeserializer(ByteBuf.class, new BufferReader());
    addDeserializer(Payload.class, new PayloadReader());
  }

  private static void write(Payload payload, JsonGenerator out, SerializerProvider provider)
      throws IOException {
    ((Outgoing) provider.getAttribute(Outgoing.class)).payloads().add(payload);
    out.writeNumber(payload.size());
  }

  private static ByteBuf read(JsonParser in, DeserializationContext context) throws IOException {
    int size = in.getIntValue();
    if (size == 0) {
      return Unpooled.EMPTY_BUFFER;
    }
    var attached = (Incoming) context.getAttribute(Incoming.class);
    if (attached == null || size < 0 || size > attached.rest().readableBytes()) {
      throw new IOException("a payload of " + size + " bytes is not attached");
    }
    ByteBuf view = attached.rest().readSlice(size);
    attached.taken().add(view);
    return view;
  }

  private static final class BufferWriter extends JsonSerializer<ByteBuf> {
    @Override
    public void serialize(ByteBuf bytes, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      write(new MemoryPayload(bytes), out, provider);
    }
  }

  private static final class PayloadWriter extends JsonSerializer<Payload> {
    @Override
    public void serialize(Payload payload, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      write(payload, out, provider);
    }
  }

  private static final class BufferReader extends JsonDeserializer<ByteBuf> {
    @Override
    public ByteBuf deserialize(JsonParser in, DeserializationContext context) throws IOException {
      return read(in, context);
    }
  }

  private static final class PayloadReader extends JsonDeserializer<Payload> {
    @Override
    public Payload deserialize(JsonParser in, DeserializationContext context) throws IOException {
      return new MemoryPayload(read(in, context));
    }
  }
}
