package dev.millrace.schema.jsonschema;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.schema.InvalidSchemaException;
import dev.millrace.schema.SchemaSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** A schema and those that it refers to, which are all that a {@code $ref} can reach. */
final class Documents {
  static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  /** A part of one of the documents. */
  record Node(JsonNode json, JsonNode document, Documents all) {
    Node at(JsonNode other) {
      return new Node(other, document, all);
    }

    /** What a {@code $ref} with a JSON pointer names. */
    Optional<Node> resolve(String reference) {
      String[] parts = reference.split("#", 2);
      String pointer = parts.length == 1 ? "" : parts[1];
      Optional<JsonNode> target = parts[0].isEmpty() ? Optional.of(document) : all.find(parts[0]);
      return target
          .filter(unused -> pointer.isEmpty() || pointer.startsWith("/"))
          .map(found -> new Node(found.at(pointer), found, all))
          .filter(found -> !found.json().isMissingNode());
    }
  }

  private final JsonNode root;
  private final Map<String, JsonNode> imports = new HashMap<>();

  Documents(SchemaSource source) {
    root = read(source.text());
    source
        .imports()
        .forEach(each -> imports.put(each.name().replaceFirst("^(\\.+/)+", ""), read(each.text())));
  }

  Node root() {
    return new Node(root, root, this);
  }

  /** A reference's name may be relative to the {@code $id} of the schema that has it. */
  Optional<JsonNode> find(String location) {
    return imports.keySet().stream()
        .filter(name -> location.equals(name) || location.endsWith("/" + name))
        .max(Comparator.comparingInt(String::length))
        .map(imports::get);
  }

  private static JsonNode read(String text) {
    try {
      JsonNode json = JSON.readTree(text);
      if (!json.isObject() && !json.isBoolean()) {
        throw new InvalidSchemaException("A JSON Schema is an object, true or false");
      }
      return json;
    } catch (JsonProcessingException wrong) {
      throw new InvalidSchemaException(wrong.getOriginalMessage());
    }
  }
}
