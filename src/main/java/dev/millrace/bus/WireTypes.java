package dev.millrace.bus;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.cfg.MapperConfig;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedClass;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.jsontype.NamedType;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.dataformat.cbor.databind.CBORMapper;
import dev.millrace.model.MemoryPayload;
import dev.millrace.model.Payload;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Teaches Jackson the types that messages are made of, so that they need no annotations. */
final class WireTypes {
  private WireTypes() {}

  static ObjectMapper mapper() {
    return CBORMapper.builder()
        .annotationIntrospector(new SealedInterfaces())
        .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
        .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
        .disable(SerializationFeature.FLUSH_AFTER_WRITE_VALUE)
        .disable(MapperFeature.AUTO_DETECT_IS_GETTERS)
        .addModule(
            new SimpleModule()
                .addSerializer(ByteBuf.class, new BufferWriter())
                .addSerializer(Payload.class, new PayloadWriter())
                .addDeserializer(ByteBuf.class, new BufferReader())
                .addDeserializer(Payload.class, new PayloadReader()))
        .build();
  }

  private static void write(byte[] unchanging, int from, int count, JsonGenerator out)
      throws IOException {
    if (out.getOutputTarget() instanceof GatheringOutputStream message) {
      message.borrow(unchanging);
    }
    out.writeBinary(unchanging, from, count);
  }

  /** Messages are parsed from whole arrays, of which the parser then writes out parts. */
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

  /** A value of a sealed interface is tagged with its record's simple name. */
  private static final class SealedInterfaces extends JacksonAnnotationIntrospector {
    private static final long serialVersionUID = 1L;

    @Override
    public JsonTypeInfo.@Nullable Value findPolymorphicTypeInfo(
        MapperConfig<?> config, Annotated annotated) {
      if (!(annotated instanceof AnnotatedClass)
          || Request.class.isAssignableFrom(annotated.getRawType())
          || !isInSealedFamily(annotated.getRawType())) {
        return null;
      }
      return JsonTypeInfo.Value.construct(
          JsonTypeInfo.Id.SIMPLE_NAME, JsonTypeInfo.As.WRAPPER_OBJECT, null, null, false, null);
    }

    @Override
    public @Nullable List<NamedType> findSubtypes(Annotated annotated) {
      Class<?> type = annotated.getRawType();
      return isSealedInterface(type)
          ? Arrays.stream(type.getPermittedSubclasses()).map(NamedType::new).toList()
          : null;
    }

    private static boolean isInSealedFamily(Class<?> type) {
      return isSealedInterface(type)
          || (type.isRecord()
              && Arrays.stream(type.getInterfaces()).anyMatch(SealedInterfaces::isSealedInterface));
    }

    private static boolean isSealedInterface(Class<?> type) {
      return type.isInterface() && type.isSealed();
    }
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
