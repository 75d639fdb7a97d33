package dev.millrace.web.common;

import dev.millrace.broker.produce.PartitionOffset;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.stream.seek.ViewToken;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Pattern;

/** The JSON forms of start positions and offsets, as clients send and receive them. */
public final class OffsetJson {
  private static final Pattern PARTITION = Pattern.compile("0|[1-9]\\d{0,8}");

  private OffsetJson() {}

  public static StartPosition from(JsonValue from) {
    if (from.isString()) {
      return namedPosition(from.string());
    }
    if (!from.isObject()) {
      throw from.refuse("must be \"latest\", \"earliest\", \"snapshot\" or an object");
    }
    JsonFields fields = from.fields().allow("time", "last", "offsets", "topicId", "view");
    Optional<UUID> topicId = fields.find("topicId").map(id -> topicId(id.string()));
    List<StartPosition> given =
        List.<Optional<StartPosition>>of(
                fields
                    .find("time")
                    .map(time -> new StartPosition.Time(time.wholeNumber(0, Long.MAX_VALUE))),
                fields
                    .find("last")
                    .map(last -> new StartPosition.Last(last.wholeNumber(0, Long.MAX_VALUE))),
                fields
                    .find("offsets")
                    .map(at -> new StartPosition.Offsets(offsets(at), topicId.orElse(null))))
            .stream()
            .flatMap(Optional::stream)
            .toList();
    if (given.size() != 1) {
      throw from.refuse("needs exactly one of time, last and offsets");
    }
    if (topicId.isPresent() && !(given.get(0) instanceof StartPosition.Offsets)) {
      throw from.refuse("can have a topicId only with offsets");
    }
    Optional<ViewToken> view =
        fields
            .find("view")
            .flatMap(
                token ->
                    viewToken(token.isString() ? token.string() : String.valueOf(token.bool())));
    if (view.isEmpty()) {
      return given.get(0);
    }
    if (given.get(0) instanceof StartPosition.Offsets at) {
      return new StartPosition.View(at, view.get());
    }
    throw from.refuse("can have view only with offsets");
  }

  /** Empty if the reader is no view. */
  public static Optional<ViewToken> viewToken(String text) {
    return switch (text) {
      case "false" -> Optional.empty();
      case "true", "" -> Optional.of(ViewToken.UNKNOWN);
      default -> Optional.of(ViewToken.parse(text));
    };
  }

  public static StartPosition namedPosition(String name) {
    return switch (name) {
      case "latest" -> new StartPosition.Latest();
      case "earliest" -> new StartPosition.Earliest();
      case "snapshot" -> new StartPosition.Snapshot();
      default ->
          throw WebError.badRequest(
              "from can be latest, earliest or snapshot, not " + JsonValue.quote(name));
    };
  }

  public static Map<Integer, Long> offsets(JsonValue object) {
    Map<Integer, Long> offsets = new TreeMap<>();
    object
        .fields()
        .all()
        .forEach(
            (partition, offset) -> {
              if (!PARTITION.matcher(partition).matches()) {
                throw object.refuse(
                    "has " + JsonValue.quote(partition) + ", which is no partition's number");
              }
              offsets.put(Integer.valueOf(partition), offset.wholeNumber(0, Long.MAX_VALUE));
            });
    return offsets;
  }

  /** Topic ids are opaque to clients, so malformed text counts as the id of an unknown topic. */
  public static UUID topicId(String text) {
    try {
      return UUID.fromString(text);
    } catch (IllegalArgumentException notAnId) {
      return new UUID(0, 0);
    }
  }

  public static JsonWriter writeResults(JsonWriter json, List<PartitionOffset> results) {
    return json.objects(
        "results",
        results,
        result -> json.field("partition", result.partition()).field("offset", result.offset()));
  }
}
