package dev.millrace.pipe.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What is stored for one partition of a pipe: a committed offset, and JSON as its metadata.
 *
 * @param dead the offsets, from the position on, of records that are dead letters already
 * @param files by node, the token of the files that it last committed
 */
public record Bookmark(Position position, List<Long> dead, Map<String, String> files) {
  static final Bookmark NONE = new Bookmark(Position.NONE, List.of(), Map.of());
  private static final int VERSION = 2;

  /** An offset that someone reset by hand comes without metadata. */
  static Bookmark of(CommittedOffset committed) {
    if (committed.metadata().isEmpty()) {
      return NONE.at(Position.at(committed.offset()));
    }
    JsonFields json =
        JsonValue.parse(committed.metadata().getBytes(UTF_8), "The pipe's position").fields();
    long version = json.require("v").wholeNumber(1, Long.MAX_VALUE);
    if (version > VERSION) {
      throw json.object().refuse("was stored by a later release");
    }
    Map<String, String> files = new TreeMap<>();
    json.require("files").fields().all().forEach((node, token) -> files.put(node, token.string()));
    List<String> cursor = json.require("cursor").items().stream().map(JsonValue::string).toList();
    // Version 1 has only the offset after the last dead letter.
    List<Long> dead =
        version == 1
            ? List.of(json.require("dead").wholeNumber(0, Long.MAX_VALUE) - 1)
            : json.require("dead").items().stream()
                .map(it -> it.wholeNumber(0, Long.MAX_VALUE))
                .toList();
    return new Bookmark(Position.NONE, dead, files).at(new Position(committed.offset(), cursor));
  }

  CommittedOffset toOffset(PartitionId partition) {
    var json = new JsonWriter().beginObject().field("v", VERSION).name("cursor").beginArray();
    position.cursor().forEach(json::string);
    json.endArray().name("dead").beginArray();
    dead.forEach(offset -> json.number(offset));
    json.endArray().name("files").beginObject();
    files.forEach(json::field);
    String metadata = new String(json.endObject().endObject().toBytes(), UTF_8);
    return new CommittedOffset(partition, position.offset(), -1, metadata);
  }

  public Bookmark at(Position next) {
    return new Bookmark(next, dead.stream().filter(it -> it >= next.offset()).toList(), files);
  }

  Bookmark withDead(long offset) {
    return new Bookmark(position, Stream.concat(dead.stream(), Stream.of(offset)).toList(), files);
  }

  Bookmark withoutDead() {
    return new Bookmark(position, List.of(), files);
  }

  public Bookmark withFiles(int node, String token) {
    Map<String, String> all = new TreeMap<>(files);
    all.put(String.valueOf(node), token);
    return new Bookmark(position, dead, all);
  }
}
