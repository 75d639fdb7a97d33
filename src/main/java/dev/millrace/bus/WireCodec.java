package dev.millrace.bus;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.dataformat.cbor.databind.CBORMapper;
import dev.millrace.bus.WireBuffers.Incoming;
import dev.millrace.bus.WireBuffers.Outgoing;
import dev.millrace.model.Payload;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Requests, responses and handshakes as CBOR, in the layout that {@link WireLayout} gives. Decoding
 * is strict: a value that is missing or of another type is an error, never a zero. Only components
 * after a record's last are ignored.
 */
public final class WireCodec {
  private static final ObjectMapper CBOR =
      CBORMapper.builder()
          .annotationIntrospector(new WireLayout())
          .addModule(new WireBuffers())
          .enable(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
          .enable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
          .enable(DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
          .disable(MapperFeature.AUTO_DETECT_GETTERS, MapperFeature.AUTO_DETECT_IS_GETTERS)
          .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
          .disable(SerializationFeature.FLUSH_AFTER_WRITE_VALUE)
          .build();

  private record Codec(ObjectReader reader, ObjectWriter writer) {
    Codec(JavaType type) {
      this(CBOR.readerFor(type), CBOR.writerFor(type));
    }
  }

  private static final ClassValue<Codec> VALUES =
      new ClassValue<>() {
        @Override
        protected Codec computeValue(Class<?> type) {
          return new Codec(CBOR.constructType(type));
        }
      };

  private static final ClassValue<Codec> RESPONSES =
      new ClassValue<>() {
        @Override
        protected Codec computeValue(Class<?> requestType) {
          return new Codec(responseTypeOf(requestType));
        }
      };

  private WireCodec() {}

  /** For a value without buffers. */
  public static byte[] encode(Object value) {
    try {
      return CBOR.writeValueAsBytes(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** For a value without buffers. {@code bytes} must be on the heap. */
  public static <T> T decode(ByteBuffer bytes, Class<T> type) throws IOException {
    return decode(bytes, Unpooled.EMPTY_BUFFER, type);
  }

  /** Each buffer in the result is a view of {@code attached}, and holds a reference to it. */
  static <T> T decode(ByteBuffer body, ByteBuf attached, Class<T> type) throws IOException {
    Object value = read(VALUES.get(type), body, attached);
    if (value == null) {
      throw new IOException("it is null");
    }
    return type.cast(value);
  }

  /** Adds the value's buffers to {@code payloads}. */
  static void write(Object value, OutputStream body, List<Payload> payloads) throws IOException {
    write(VALUES.get(value.getClass()), value, body, payloads);
  }

  static void writeResponse(
      Class<?> requestType, @Nullable Object value, OutputStream body, List<Payload> payloads)
      throws IOException {
    write(RESPONSES.get(requestType), value, body, payloads);
  }

  static @Nullable Object decodeResponse(Class<?> requestType, ByteBuffer body, ByteBuf attached)
      throws IOException {
    return read(RESPONSES.get(requestType), body, attached);
  }

  static JavaType responseTypeOf(Class<?> requestType) {
    return CBOR.constructType(requestType).findTypeParameters(Request.class)[0];
  }

  private static void write(
      Codec codec, @Nullable Object value, OutputStream body, List<Payload> payloads)
      throws IOException {
    codec.writer().withAttribute(Outgoing.class, new Outgoing(payloads)).writeValue(body, value);
  }

  private static @Nullable Object read(Codec codec, ByteBuffer body, ByteBuf attached)
      throws IOException {
    if (!attached.isReadable()) {
      return read(codec.reader(), body);
    }
    var incoming = new Incoming(attached);
    Object value = read(codec.reader().withAttribute(Incoming.class, incoming), body);
    // Only now, so that a message that cannot be read leaves nothing to release.
    incoming.taken().forEach(ByteBuf::retain);
    return value;
  }

  @SuppressWarnings("ByteBufferBackingArray") // The offset and the position are both counted.
  private static @Nullable Object read(ObjectReader reader, ByteBuffer bytes) throws IOException {
    return reader.readValue(
        bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
  }
}
