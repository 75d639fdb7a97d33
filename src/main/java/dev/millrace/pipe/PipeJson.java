package dev.millrace.pipe;

import dev.millrace.broker.pipe.PipeReport;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.pipe.inspect.PipePreview;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** Pipes as JSON, for the HTTP routes and the command line. */
public final class PipeJson {
  private PipeJson() {}

  /** Flattens a definition to dotted names, as the config file's is. */
  public static Map<String, String> readFields(JsonFields definition) {
    Map<String, String> fields = new LinkedHashMap<>();
    flatten("", definition, fields);
    fields.remove("name");
    return fields;
  }

  /** A definition, beside whose fields there may be {@code limit} and {@code raw}. */
  public static PipePreview.Request readPreview(JsonFields json) {
    Map<String, String> fields = readFields(json);
    fields.remove("limit");
    fields.remove("raw");
    return new PipePreview.Request(
        fields,
        json.find("limit")
            .map(limit -> (int) limit.wholeNumber(1, PipePreview.MAX_RECORDS))
            .orElse(PipePreview.DEFAULT_RECORDS),
        json.find("raw").map(JsonValue::bool).orElse(false));
  }

  private static void flatten(String prefix, JsonFields object, Map<String, String> into) {
    object
        .all()
        .forEach(
            (name, value) -> {
              if (value.isObject()) {
                flatten(prefix + name + ".", value.fields(), into);
              } else if (!value.isNull() && into.put(prefix + name, textOf(value)) != null) {
                throw value.refuse("is given twice");
              }
            });
  }

  /** An array keeps its brackets, so that in a pipe's map it is read as a CEL list. */
  private static String textOf(JsonValue value) {
    return value.isArray()
        ? value.items().stream()
            .map(JsonValue::scalarText)
            .collect(Collectors.joining(",", "[", "]"))
        : value.scalarText();
  }

  /** Writes the fields of an object that the caller begins and ends. */
  public static void write(JsonWriter json, PipeReport pipe) {
    json.field("name", pipe.name())
        .field("origin", pipe.owner() == null ? "file" : "api")
        .field("owner", pipe.owner())
        .field("needsOwner", pipe.needsOwner())
        .field("state", pipe.state().name().toLowerCase(Locale.ROOT))
        .field("source", pipe.source())
        .field("target", pipe.target());
    nest(json.name("definition"), pipe.fields());
    json.field("group", pipe.group());
    json.numberOrNull("lag", pipe.lag()).field("countsStale", pipe.areCountsStale());
    json.field("delivered", pipe.counts().delivered())
        .field("filtered", pipe.counts().filtered())
        .field("deadLetters", pipe.counts().deadLetters())
        .field("lost", pipe.counts().lost());
    json.numberOrNull("deadLettersWaiting", pipe.deadLettersWaiting());
    PipeReport.LastError error = pipe.lastError();
    if (error == null) {
      json.field("lastError", null);
    } else {
      json.name("lastError")
          .beginObject()
          .field("message", error.message())
          .field("time", error.timeMs())
          .field("node", error.node())
          .endObject();
    }
    PipeReport.Slot slot = pipe.slot();
    if (slot == null) {
      json.field("slot", null);
    } else {
      json.name("slot")
          .beginObject()
          .field("name", slot.name())
          .numberOrNull("lagBytes", slot.lagBytes())
          .field("time", slot.timeMs())
          .endObject();
    }
    json.objects(
        "partitions",
        pipe.partitions(),
        each ->
            json.field("partition", each.index())
                .numberOrNull("node", each.node())
                .numberOrNull("offset", each.offset())
                .numberOrNull("end", each.end())
                .numberOrNull("lag", each.lag()));
  }

  private static void nest(JsonWriter json, Map<String, String> fields) {
    Map<String, Map<String, String>> sections = new LinkedHashMap<>();
    fields.forEach(
        (key, text) -> {
          String[] steps = key.split("\\.", 2);
          sections
              .computeIfAbsent(steps[0], unused -> new LinkedHashMap<>())
              .put(steps.length == 1 ? "" : steps[1], text);
        });
    json.beginObject();
    sections.forEach(
        (name, inner) -> {
          if (inner.containsKey("")) {
            json.field(name, inner.get(""));
          } else {
            nest(json.name(name), inner);
          }
        });
    json.endObject();
  }
}
