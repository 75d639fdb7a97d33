package dev.millrace.web.common;

import dev.millrace.filter.Filter;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;

/**
 * The limits on web clients' requests.
 *
 * @param requestBytes the maximum size of one WebSocket message or HTTP body
 */
public record WebLimits(int requestBytes, long loginTimeoutMs) {
  public static final int SUBSCRIPTIONS = 256;
  public static final int PAGE_RECORDS = 10_000;
  public static final int PAGE_BYTES = 4 << 20;

  /** The maximum length of an id, an idempotency key or a member's name. */
  public static final int NAME_LENGTH = 256;

  public static String requireName(String what, String name) {
    if (name.isEmpty() || name.length() > NAME_LENGTH) {
      throw WebError.badRequest(what + " must have 1 to " + NAME_LENGTH + " characters");
    }
    return name;
  }

  public JsonWriter writeFields(JsonWriter json) {
    return json.field("maxFrameBytes", requestBytes)
        .field("maxJsonDepth", JsonValue.MAX_DEPTH)
        .field("maxProduceRecords", JsonValue.MAX_MEMBERS)
        .field("maxFilterLength", Filter.MAX_LENGTH)
        .field("maxSubscriptions", SUBSCRIPTIONS)
        .field("maxNameLength", NAME_LENGTH)
        .field("maxPageRecords", PAGE_RECORDS)
        .field("maxPageBytes", PAGE_BYTES);
  }
}
