package dev.millrace.schema.avro;

import dev.millrace.json.JsonValue;
import dev.millrace.model.BrokerException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;

/** One value on its way from JSON to Avro's binary encoding. */
final class AvroOutput {
  /** Unions of like records within each other take attempts that multiply with each level. */
  private static final int MAX_FAILED_BRANCHES = 1_000_000;

  private static final class Bytes extends ByteArrayOutputStream {
    synchronized void truncate(int size) {
      count = size;
    }
  }

  private final Bytes bytes = new Bytes();
  final BinaryEncoder binary = EncoderFactory.get().directBinaryEncoder(bytes, null);
  private int failedBranches;

  private AvroOutput() {}

  static byte[] writeWhole(AvroType type, JsonValue value) {
    var out = new AvroOutput();
    try {
      type.writer().write(value, out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.bytes.toByteArray();
  }

  /** Writes the value as the first of these branches that it fits, or gives the last refusal. */
  void writeUnion(JsonValue value, List<Integer> candidates, List<AvroType> branches)
      throws IOException {
    int start = bytes.size();
    for (int tried = 0; ; ) {
      int index = candidates.get(tried++);
      try {
        binary.writeIndex(index);
        branches.get(index).writer().write(value, this);
        return;
      } catch (BrokerException refusal) {
        if (tried == candidates.size() || ++failedBranches > MAX_FAILED_BRANCHES) {
          throw refusal;
        }
        bytes.truncate(start);
      }
    }
  }
}
