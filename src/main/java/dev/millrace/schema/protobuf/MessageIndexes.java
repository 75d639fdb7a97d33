package dev.millrace.schema.protobuf;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import dev.millrace.schema.UndecodableException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * How Confluent's serializers say which of a file's messages a payload is: a count, and then the
 * message's index at each level of nesting. A count of zero stands for the first message.
 */
final class MessageIndexes {
  private MessageIndexes() {}

  static Descriptor read(ProtobufInput input, FileDescriptor file) throws UndecodableException {
    long count = CodedInputStream.decodeZigZag64(input.readVarint());
    if (count < 0) {
      throw new UndecodableException("it claims " + count + " message indexes");
    }
    long index = count == 0 ? 0 : CodedInputStream.decodeZigZag64(input.readVarint());
    Descriptor message = at(file.getMessageTypes(), index);
    for (long level = 1; level < count; level++) {
      message = at(message.getNestedTypes(), CodedInputStream.decodeZigZag64(input.readVarint()));
    }
    return message;
  }

  static byte[] of(Descriptor message) {
    Deque<Integer> numbers = new ArrayDeque<>();
    for (Descriptor level = message; level != null; level = level.getContainingType()) {
      numbers.push(level.getIndex());
    }
    if (numbers.size() > 1 || message.getIndex() != 0) {
      numbers.push(numbers.size());
    }
    byte[] bytes =
        new byte[numbers.stream().mapToInt(CodedOutputStream::computeSInt32SizeNoTag).sum()];
    CodedOutputStream out = CodedOutputStream.newInstance(bytes);
    try {
      for (int number : numbers) {
        out.writeSInt32NoTag(number);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes;
  }

  private static Descriptor at(List<Descriptor> messages, long index) throws UndecodableException {
    if (index < 0 || index >= messages.size()) {
      throw new UndecodableException("no message has the index " + index);
    }
    return messages.get((int) index);
  }
}
