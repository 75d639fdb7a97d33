package dev.millrace.json;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The fields of an object that a user sent. */
public record JsonFields(JsonValue object, Map<String, JsonValue> all) {
  /** Refuses any other field, since a misspelt one would else be dropped in silence. */
  public JsonFields allow(String... names) {
    List<String> known = List.of(names);
    for (String name : all.keySet()) {
      if (!known.contains(name)) {
        throw object.refuse(
            "has an unknown field %s; it can have %s"
                .formatted(JsonValue.quote(name), String.join(", ", known)));
      }
    }
    return this;
  }

  /** A field that is null counts as left out. */
  public Optional<JsonValue> find(String name) {
    return Optional.ofNullable(all.get(name)).filter(value -> !value.isNull());
  }

  public JsonValue require(String name) {
    return find(name).orElseThrow(() -> object.refuse("needs the field \"" + name + "\""));
  }
}
