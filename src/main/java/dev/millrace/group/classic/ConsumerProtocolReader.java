package dev.millrace.group.classic;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.group.api.OpaqueBytes;
import dev.millrace.group.common.TopicCatalog;
import dev.millrace.model.PartitionId;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;

/**
 * Reads the subscriptions and assignments of Kafka's consumer protocol. Every version begins alike:
 * a 2-byte version, then the topics. Malformed bytes give an empty result.
 */
final class ConsumerProtocolReader {
  /** The protocol type of the groups to which this applies. */
  static final String PROTOCOL_TYPE = "consumer";

  private ConsumerProtocolReader() {}

  static Optional<Set<String>> topics(OpaqueBytes metadata) {
    return read(
        metadata,
        in -> {
          Set<String> topics = new HashSet<>();
          for (int left = in.getInt(); left > 0; left--) {
            topics.add(readString(in));
          }
          return topics;
        });
  }

  /** Leaves out topics that no longer exist. */
  static Optional<List<PartitionId>> partitions(OpaqueBytes assignment, TopicCatalog catalog) {
    return read(
        assignment,
        in -> {
          List<PartitionId> partitions = new ArrayList<>();
          for (int topics = in.getInt(); topics > 0; topics--) {
            UUID topicId = catalog.idOf(readString(in));
            for (int left = in.getInt(); left > 0; left--) {
              int index = in.getInt();
              if (topicId != null) {
                partitions.add(new PartitionId(topicId, index));
              }
            }
          }
          return partitions;
        });
  }

  private static <T> Optional<T> read(OpaqueBytes bytes, Function<ByteBuffer, T> reader) {
    try {
      ByteBuffer in = ByteBuffer.wrap(bytes.array());
      return in.getShort() < 0 ? Optional.empty() : Optional.of(reader.apply(in));
    } catch (BufferUnderflowException malformed) {
      return Optional.empty();
    }
  }

  private static String readString(ByteBuffer in) {
    byte[] bytes = new byte[Short.toUnsignedInt(in.getShort())];
    in.get(bytes);
    return new String(bytes, UTF_8);
  }
}
