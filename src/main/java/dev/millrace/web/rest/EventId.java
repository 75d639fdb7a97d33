package dev.millrace.web.rest;

import dev.millrace.model.BrokerException;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.web.common.WebError;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * An event's id: the next offset in every partition. Clients keep these, so the form has a version.
 *
 * <pre>
 * "1" "." topic id in base64url, then for each partition in order: "." offset in base 36
 * "2" "." topic id in base64url "." a view's token, then the offsets likewise
 * </pre>
 */
final class EventId {
  /** The id has to fit in a request's headers. */
  private static final int MAX_PARTITIONS = 4096;

  private static final String OF_LOG = "1";
  private static final String OF_VIEW = "2";
  private static final int RADIX = 36;
  private static final int TOPIC_ID_BYTES = 16;

  private final String topic;
  private String prefix;

  /** In base 36, since each event changes only one. */
  private final List<String> offsets = new ArrayList<>();

  EventId(UUID topicId, Map<Integer, Long> start) {
    byte[] id =
        ByteBuffer.allocate(TOPIC_ID_BYTES)
            .putLong(topicId.getMostSignificantBits())
            .putLong(topicId.getLeastSignificantBits())
            .array();
    topic = Base64.getUrlEncoder().withoutPadding().encodeToString(id);
    prefix = OF_LOG + "." + topic;
    start.forEach(this::advance);
  }

  void setViewToken(ViewToken token) {
    prefix = OF_VIEW + "." + topic + "." + token;
  }

  static void requireFits(int partitions) {
    if (partitions > MAX_PARTITIONS) {
      throw WebError.tooLarge(
          "An event stream can cover " + MAX_PARTITIONS + " partitions; use a WebSocket");
    }
  }

  static StartPosition parse(String text) {
    String[] parts = text.split("\\.", -1);
    boolean isView = parts[0].equals(OF_VIEW);
    int first = isView ? 3 : 2;
    try {
      byte[] id = Base64.getUrlDecoder().decode(parts.length > first ? parts[1] : "");
      Map<Integer, Long> offsets = new HashMap<>();
      for (int i = first; i < parts.length; i++) {
        offsets.put(i - first, Long.parseLong(parts[i], RADIX));
      }
      if ((isView || parts[0].equals(OF_LOG))
          && id.length == TOPIC_ID_BYTES
          && offsets.values().stream().allMatch(at -> at >= 0)) {
        ByteBuffer bits = ByteBuffer.wrap(id);
        var at = new StartPosition.Offsets(offsets, new UUID(bits.getLong(), bits.getLong()));
        return isView ? new StartPosition.View(at, ViewToken.parse(parts[2])) : at;
      }
    } catch (IllegalArgumentException | BrokerException malformed) {
      // Refused below.
    }
    throw WebError.badRequest("Last-Event-ID is not the id of one of this server's events");
  }

  /** A partition that was added later is at offset 0 until it is advanced. */
  void advance(int partition, long next) {
    while (offsets.size() <= partition) {
      offsets.add("0");
    }
    offsets.set(partition, Long.toString(next, RADIX));
  }

  int partitions() {
    return offsets.size();
  }

  @Override
  public String toString() {
    return offsets.isEmpty() ? prefix : prefix + "." + String.join(".", offsets);
  }
}
