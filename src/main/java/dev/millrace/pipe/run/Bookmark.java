package dev.millrace.pipe.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.model.PartitionId;
import java.util.Map;
import java.util.TreeMap;

/**
 * What is stored for one partition of a pipe: a committed offset, and JSON as its metadata.
 *
 * @param deadBefore records below this offset that fail are in the dead-letter topic already
 * @param files by node, the token of the files that it last committed
 */
public record Bookmark(Position position, long deadBefore, Map<String, String> files) {
  static final Bookmark NONE = new Bookmark(Position.NONE, 0, Map.of());
  private static final int VERSION = 1;

  /** An offset that someone reset by hand comes without metadata. */
  static Bookmark of(CommittedOffset committed) {
    if (committed.metadata().isEmpty()) {
      return NONE.at(Position.at(committed.offset()));
    }
    JsonFields json =
        JsonValue.parse(committed.metadata().getBytes(UTF_8), "The pipe's position").fields();
    if (json.require("v").wholeNumber(1, Long.MAX_VALUE) != VERSION) {
      throw json.object().refuse("was stored by a later release");
    }
    Map<String, String> files = new TreeMap<>();
    json.require("files").fields().all().forEach((node, token) -> files.put(node, token.string()));
    return new Bookmark(
        new Position(
            committed.offset(),
            json.require("cursor").items().stream().map(JsonValue::string).toList()),
        json.require("dead").wholeNumber(0, Long.MAX_VALUE),
        files);
  }

  CommittedOffset toOffset(PartitionId partition) {
    var json = new JsonWriter().beginObject().field("v", VERSION).name("cursor").beginArray();
    position.cursor().forEach(json::string);
    json.endArray().field("dead", deadBefore).name("files").beginObject();
    files.forEach(json::field);
    String metadata = new String(json.endObject().endObject().toBytes(), UTF_8);
    return new CommittedOffset(partition, position.offset(), -1, metadata);
  }

  public Bookmark at(Position next) {
    return new Bookmark(next, deadBefore, files);
  }

  public Bookmark withDeadBefore(long offset) {
    return new Bookmark(position, offset, files);
  }

  public Bookmark withFiles(int node, String token) {
    Map<String, String> all = new TreeMap<>(files);
    all.put(String.valueOf(node), token);
    return new Bookmark(position, deadBefore, all);
  }
}
