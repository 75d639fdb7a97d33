package dev.millrace.schema.jsonschema;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.millrace.schema.jsonschema.Documents.Node;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a writer's schema says of one value, with its {@code $ref} and {@code allOf} taken in. Of
 * two keywords with one name only one is kept, so it may allow more than the schema does, and never
 * less.
 */
final class Constraints {
  private static final List<String> ALL_TYPES =
      List.of("null", "boolean", "number", "string", "array", "object");

  private final Map<String, Node> keywords = new HashMap<>();
  private final Map<String, Node> properties = new LinkedHashMap<>();
  private final Set<String> required = new LinkedHashSet<>();
  private final Set<JsonNode> taken = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Node source;
  private boolean allowsNothing;

  Constraints(Node schema) {
    source = schema;
    add(schema);
  }

  private Constraints(Constraints other) {
    source = other.source;
    keywords.putAll(other.keywords);
    properties.putAll(other.properties);
    required.addAll(other.required);
    taken.addAll(other.taken);
  }

  /** Cases that together allow the same, each with one type and no choice left; or else null. */
  @Nullable List<Constraints> split() {
    if (allowsNothing) {
      return List.of();
    }
    for (String choice : List.of("anyOf", "oneOf")) {
      Node branches = keywords.get(choice);
      if (branches != null) {
        return branches
            .json()
            .valueStream()
            .map(branch -> with(choice, branches.at(branch)))
            .toList();
      }
    }
    List<String> types = types();
    return types.size() == 1 ? null : types.stream().map(this::ofType).toList();
  }

  /** Of one that does not split. */
  String type() {
    return types().get(0);
  }

  /** A missing node if it has no such keyword. */
  JsonNode get(String keyword) {
    Node node = keywords.get(keyword);
    return node == null ? MissingNode.getInstance() : node.json();
  }

  /** The schema under the keyword, or else one that allows anything. */
  Node schemaAt(String keyword) {
    return keywords.getOrDefault(keyword, source.at(BooleanNode.TRUE));
  }

  Map<String, Node> properties() {
    return properties;
  }

  boolean requires(String property) {
    return required.contains(property);
  }

  /** Null unless it lists its values. */
  @Nullable List<JsonNode> values() {
    return listedIn(get("const"), get("enum"));
  }

  static @Nullable List<JsonNode> listedIn(JsonNode constant, JsonNode choices) {
    return !constant.isMissingNode()
        ? List.of(constant)
        : choices.isArray() ? choices.valueStream().toList() : null;
  }

  static List<String> typesIn(JsonNode type) {
    return type.isMissingNode()
        ? ALL_TYPES
        : type.isArray()
            ? type.valueStream().map(JsonNode::asText).toList()
            : List.of(type.asText());
  }

  static String typeOf(JsonNode value) {
    return value.canConvertToExactIntegral()
        ? "integer"
        : value.getNodeType().name().toLowerCase(Locale.ROOT);
  }

  private List<String> types() {
    List<JsonNode> values = values();
    return values == null || !get("type").isMissingNode()
        ? typesIn(get("type"))
        : values.stream().map(Constraints::typeOf).distinct().toList();
  }

  private Constraints ofType(String type) {
    var narrowed = new Constraints(this);
    narrowed.keywords.put("type", source.at(JsonNodeFactory.instance.textNode(type)));
    return narrowed;
  }

  private Constraints with(String choice, Node branch) {
    var chosen = new Constraints(this);
    chosen.keywords.remove(choice);
    chosen.add(branch);
    return chosen;
  }

  private void add(Node schema) {
    JsonNode json = schema.json();
    allowsNothing |= json.equals(BooleanNode.FALSE);
    if (!taken.add(json)) {
      return;
    }
    List<Node> parts = new ArrayList<>();
    for (Map.Entry<String, JsonNode> keyword : json.properties()) {
      JsonNode value = keyword.getValue();
      switch (keyword.getKey()) {
        case "allOf" -> value.forEach(part -> parts.add(schema.at(part)));
        case "required" -> value.forEach(name -> required.add(name.asText()));
        case "properties" ->
            value.properties().forEach(it -> properties.put(it.getKey(), schema.at(it.getValue())));
        default -> keywords.put(keyword.getKey(), schema.at(value));
      }
    }
    if (json.has("$ref")) {
      schema.resolve(json.get("$ref").asText()).ifPresent(parts::add);
    }
    parts.forEach(this::add);
  }
}
