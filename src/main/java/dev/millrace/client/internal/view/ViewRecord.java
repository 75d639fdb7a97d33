package dev.millrace.client.internal.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.client.Header;
import dev.millrace.client.StoredRecord;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A record, or a retraction, as the broker's JSON gave it. */
public final class ViewRecord implements StoredRecord {
  private final String topic;
  private final String topicId;
  private final int partition;
  private final long offset;
  private final long timestampMs;
  private final byte @Nullable [] key;
  private final byte @Nullable [] value;
  private final @Nullable JsonArray headers;
  private final boolean isRetraction;

  ViewRecord(String topic, String topicId, JsonObject json) {
    this.topic = topic;
    this.topicId = topicId;
    partition = json.getInteger("partition");
    offset = json.getLong("offset");
    timestampMs = json.getLong("timestamp");
    key = bytes(json, "key", "keyBase64");
    value = bytes(json, "text", "base64");
    headers = json.getJsonArray("headers");
    isRetraction = json.getBoolean("retracted", false);
  }

  /** Whether its key has left the view without being deleted by this record. */
  public boolean isRetraction() {
    return isRetraction;
  }

  /** The key without a copy, which the caller must not change. */
  public byte @Nullable [] keyBytes() {
    return key;
  }

  /** The value, likewise. */
  public byte @Nullable [] valueBytes() {
    return value;
  }

  /** False for a tombstone and a retraction. */
  public boolean hasValue() {
    return value != null;
  }

  @Override
  public String id() {
    return topicId + ":" + partition + ":" + offset;
  }

  @Override
  public String topic() {
    return topic;
  }

  @Override
  public int partition() {
    return partition;
  }

  @Override
  public long offset() {
    return offset;
  }

  @Override
  public Instant timestamp() {
    return Instant.ofEpochMilli(timestampMs);
  }

  @Override
  public @Nullable Buffer key() {
    return buffer(key);
  }

  @Override
  public @Nullable Buffer value() {
    return buffer(value);
  }

  @Override
  public List<Header> headers() {
    return headers == null
        ? List.of()
        : IntStream.range(0, headers.size())
            .mapToObj(headers::getJsonObject)
            .map(each -> new Header(each.getString("name"), buffer(bytes(each, "text", "base64"))))
            .toList();
  }

  /** Without the contents, which may be large or secret. */
  @Override
  public String toString() {
    return topic + "/" + partition + "@" + offset;
  }

  private static byte @Nullable [] bytes(JsonObject json, String textName, String base64Name) {
    String text = json.getString(textName);
    if (text != null) {
      return text.getBytes(UTF_8);
    }
    String base64 = json.getString(base64Name);
    return base64 == null ? null : Base64.getDecoder().decode(base64);
  }

  private static @Nullable Buffer buffer(byte @Nullable [] bytes) {
    return bytes == null ? null : Buffer.buffer(bytes);
  }
}
