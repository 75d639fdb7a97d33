package dev.millrace.bus;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.dataformat.cbor.databind.CBORMapper;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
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

  private record ResponseCodec(ObjectReader reader, ObjectWriter writer) {}

  private static final ClassValue<ResponseCodec> RESPONSES =
      new ClassValue<>() {
        @Override
        protected ResponseCodec computeValue(Class<?> requestType) {
          JavaType type = responseTypeOf(requestType);
          return new ResponseCodec(CBOR.readerFor(type), CBOR.writerFor(type));
        }
      };

  private WireCodec() {}

  public static byte[] encode(Object value) {
    try {
      return CBOR.writeValueAsBytes(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Buffers in the result are views of {@code bytes}, which must be on the heap. */
  public static <T> T decode(ByteBuffer bytes, Class<T> type) throws IOException {
    Object value = read(CBOR.readerFor(type), bytes);
    if (value == null) {
      throw new IOException("it is null");
    }
    return type.cast(value);
  }

  static void write(Object value, OutputStream out) throws IOException {
    CBOR.writeValue(out, value);
  }

  static void writeResponse(Class<?> requestType, @Nullable Object value, OutputStream out)
      throws IOException {
    RESPONSES.get(requestType).writer().writeValue(out, value);
  }

  static @Nullable Object decodeResponse(Class<?> requestType, ByteBuffer bytes)
      throws IOException {
    return read(RESPONSES.get(requestType).reader(), bytes);
  }

  static JavaType responseTypeOf(Class<?> requestType) {
    return CBOR.constructType(requestType).findTypeParameters(Request.class)[0];
  }

  @SuppressWarnings("ByteBufferBackingArray") // The offset and the position are both counted.
  private static @Nullable Object read(ObjectReader reader, ByteBuffer bytes) throws IOException {
    return reader.readValue(
        bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
  }
}
