package dev.millrace.web.common;

import dev.millrace.broker.Place;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.stream.From;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Pattern;

/** Places in a topic, as clients write and read them. */
public final class Places {
  private static final Pattern PARTITION = Pattern.compile("0|[1-9]\\d{0,8}");

  private Places() {}

  public static From from(JsonValue from) {
    if (from.isString()) {
      return named(from.string());
    }
    if (!from.isObject()) {
      throw from.refuse("must be \"latest\", \"earliest\", \"snapshot\" or an object");
    }
    JsonFields fields = from.fields().allow("time", "last", "offsets", "topicId");
    Optional<UUID> topicId = fields.find("topicId").map(id -> topicId(id.string()));
    List<From> given =
        List.<Optional<From>>of(
                fields.find("time").map(time -> new From.Time(time.wholeNumber(0, Long.MAX_VALUE))),
                fields.find("last").map(last -> new From.Last(last.wholeNumber(0, Long.MAX_VALUE))),
                fields
                    .find("offsets")
                    .map(at -> new From.Offsets(offsets(at), topicId.orElse(null))))
            .stream()
            .flatMap(Optional::stream)
            .toList();
    if (given.size() != 1) {
      throw from.refuse("needs exactly one of time, last and offsets");
    }
    if (topicId.isPresent() && !(given.get(0) instanceof From.Offsets)) {
      throw from.refuse("can have a topicId only with offsets");
    }
    return given.get(0);
  }

  public static From named(String name) {
    return switch (name) {
      case "latest" -> new From.Latest();
      case "earliest" -> new From.Earliest();
      case "snapshot" -> From.Snapshot.whole();
      default ->
          throw Problem.badRequest(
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

  /** Ids are opaque to clients, so text that is no id is just the id of no topic. */
  public static UUID topicId(String text) {
    try {
      return UUID.fromString(text);
    } catch (IllegalArgumentException notAnId) {
      return new UUID(0, 0);
    }
  }

  public static JsonWriter writeResults(JsonWriter json, List<Place> places) {
    return json.objects(
        "results",
        places,
        place -> json.field("partition", place.partition()).field("offset", place.offset()));
  }
}
