package dev.millrace.schema.avro;

import com.google.common.base.Utf8;
import dev.millrace.json.JsonWriter;
import dev.millrace.schema.DecodeLimits;
import dev.millrace.schema.UndecodableException;
import java.io.EOFException;
import java.io.IOException;
import java.time.DateTimeException;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/** One payload on its way to JSON. No length is believed beyond the bytes that are left. */
final class AvroInput {
  final BinaryDecoder binary;
  final AvroJson json;

  private AvroInput(byte[] payload, int from, int to, @Nullable JsonWriter writer) {
    binary = DecoderFactory.get().binaryDecoder(payload, from, to - from, null);
    json = new AvroJson(writer, DecodeLimits.of(payload));
  }

  /** The JSON of the one value that lies between {@code from} and {@code to}. */
  static byte[] decode(byte[] payload, int from, int to, AvroType type)
      throws UndecodableException {
    var writer = new JsonWriter(64 + 3 * Math.min(to - from, 1 << 16));
    new AvroInput(payload, from, to, writer).readWhole(type.reader());
    return writer.toBytes();
  }

  /** Refuses all that {@link #decode} does, and also what only might be too large. */
  static void check(byte[] payload, int from, AvroType.Reader reader) throws UndecodableException {
    new AvroInput(payload, from, payload.length, null).readWhole(reader);
  }

  private void readWhole(AvroType.Reader reader) throws UndecodableException {
    try {
      reader.read(this);
      if (!binary.isEnd()) {
        throw new UndecodableException(remaining() + " bytes are left over");
      }
      json.checkLimits();
    } catch (EOFException cutShort) {
      throw new UndecodableException("it ends too early");
    } catch (IOException | DateTimeException wrong) {
      throw new UndecodableException(String.valueOf(wrong.getMessage()));
    }
  }

  /** Reads an item of an array or map, or a record's field. */
  void readMember(AvroType type) throws IOException, UndecodableException {
    json.checkLimits();
    type.reader().read(this);
  }

  /** The number of items in an array's or map's next block, and 0 at its end. */
  long readBlockCount() throws IOException {
    long count = binary.readLong();
    if (count < 0) {
      binary.readLong(); // The block's bytes.
    }
    return count == Long.MIN_VALUE ? Long.MAX_VALUE : Math.abs(count);
  }

  int readIndex(int count, String of) throws IOException, UndecodableException {
    int index = binary.readInt();
    if (index < 0 || index >= count) {
      throw new UndecodableException("%s has no choice number %d".formatted(of, index));
    }
    return index;
  }

  byte[] readBytes() throws IOException, UndecodableException {
    return readFixed(binary.readLong());
  }

  byte[] readUtf8() throws IOException, UndecodableException {
    byte[] bytes = readBytes();
    if (!Utf8.isWellFormed(bytes)) {
      throw new UndecodableException("a string is not UTF-8");
    }
    return bytes;
  }

  byte[] readFixed(long length) throws IOException, UndecodableException {
    if (length < 0 || length > remaining()) {
      throw new UndecodableException(
          "it claims a length of %d where %d bytes are left".formatted(length, remaining()));
    }
    byte[] bytes = new byte[(int) length];
    binary.readFixed(bytes);
    return bytes;
  }

  int remaining() throws IOException {
    return binary.inputStream().available();
  }
}
