package dev.millrace.schema.jsonschema;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import dev.millrace.schema.InvalidSchemaException;
import dev.millrace.schema.jsonschema.Documents.Node;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Finds what a writer's schema allows and a reader's does not. Where it cannot tell, it takes the
 * change to be incompatible. As in Confluent's registry, a property that has a default may become
 * required.
 */
final class SubsetCheck {
  private static final int MAX_STEPS = 1_000_000;

  /** A reader may have these only as the writer has them. */
  private static final List<String> UNCOMPARED =
      List.of(
          "not",
          "if",
          "then",
          "else",
          "dependencies",
          "dependentRequired",
          "dependentSchemas",
          "propertyNames",
          "patternProperties",
          "contains",
          "minContains",
          "maxContains",
          "unevaluatedItems",
          "unevaluatedProperties",
          "$dynamicRef",
          "$recursiveRef");

  /** By reader, the writers that it is being compared with. A schema can hold itself. */
  private final IdentityHashMap<JsonNode, Set<JsonNode>> inProgress = new IdentityHashMap<>();

  private int steps;

  private SubsetCheck() {}

  static List<String> problems(Node reader, Node writer) {
    return List.copyOf(new LinkedHashSet<>(new SubsetCheck().compare(reader, writer, "")));
  }

  private List<String> compare(Node reader, Node writer, String path) {
    Set<JsonNode> writers =
        inProgress.computeIfAbsent(
            reader.json(), unused -> Collections.newSetFromMap(new IdentityHashMap<>()));
    if (!writers.add(writer.json())) {
      return List.of();
    }
    List<String> problems = compare(reader, new Constraints(writer), path);
    writers.remove(writer.json());
    return problems;
  }

  private List<String> compare(Node reader, Constraints writer, String path) {
    if (++steps > MAX_STEPS) {
      throw new InvalidSchemaException("It has too many choices to be compared with another");
    }
    JsonNode json = reader.json();
    List<String> problems = new ArrayList<>();
    if (json.isEmpty() && !json.equals(BooleanNode.FALSE)) {
      return problems;
    }
    List<Constraints> cases = writer.split();
    if (cases != null) {
      // One case says enough, where each of six types would say the same.
      return cases.stream()
          .map(it -> compare(reader, it, path))
          .filter(it -> !it.isEmpty())
          .findFirst()
          .orElse(problems);
    }
    if (json.equals(BooleanNode.FALSE)) {
      return List.of(problem(path, "is not allowed, and the writer may have it"));
    }
    if (!allowsType(json, writer.type())) {
      return List.of(
          problem(
              path,
              "is %s, and the writer's may be %s".formatted(json.get("type"), writer.type())));
    }
    compareParts(reader, writer, path, problems);
    ValueLimits.problems(json, writer).forEach(reason -> problems.add(problem(path, reason)));
    if (writer.type().equals("object")) {
      compareProperties(reader, writer, path, problems);
    } else if (writer.type().equals("array")) {
      compareItems(reader, writer, path, problems);
    }
    UNCOMPARED.stream()
        .filter(keyword -> json.has(keyword) && !json.get(keyword).equals(writer.get(keyword)))
        .forEach(
            keyword ->
                problems.add(problem(path, "has another " + keyword + " than the writer's")));
    return problems;
  }

  private void compareParts(Node reader, Constraints writer, String path, List<String> problems) {
    JsonNode json = reader.json();
    if (json.has("$ref")) {
      Optional<Node> target = reader.resolve(json.get("$ref").asText());
      if (target.isPresent()) {
        problems.addAll(compare(target.get(), writer, path));
      } else if (!json.get("$ref").equals(writer.get("$ref"))) {
        problems.add(problem(path, "has another $ref than the writer's"));
      }
    }
    json.path("allOf").forEach(part -> problems.addAll(compare(reader.at(part), writer, path)));
    for (String choice : List.of("anyOf", "oneOf")) {
      // The branch of the writer's type tells what is wrong better than the others do.
      json.path(choice)
          .valueStream()
          .sorted(Comparator.comparing(branch -> !allowsType(branch, writer.type())))
          .map(branch -> compare(reader.at(branch), writer, path))
          .reduce((first, later) -> later.isEmpty() ? later : first)
          .ifPresent(problems::addAll);
    }
  }

  private void compareProperties(
      Node reader, Constraints writer, String path, List<String> problems) {
    JsonNode json = reader.json();
    String prefix = path.isEmpty() ? "" : path + ".";
    Node readersOthers =
        reader.at(
            json.has("additionalProperties") ? json.get("additionalProperties") : BooleanNode.TRUE);
    Node writersOthers =
        writer.get("patternProperties").isEmpty()
            ? writer.schemaAt("additionalProperties")
            : writer.schemaAt("");
    for (Map.Entry<String, JsonNode> property : json.path("properties").properties()) {
      String name = property.getKey();
      Node written = writer.properties().get(name);
      List<String> found =
          compare(
              reader.at(property.getValue()),
              written == null ? writersOthers : written,
              prefix + name);
      if (written == null && !found.isEmpty()) {
        found =
            List.of(
                problem(
                    prefix + name,
                    "is new, and the writer may have any value there, since its additionalProperties is not false"));
      }
      problems.addAll(found);
    }
    writer
        .properties()
        .forEach(
            (name, written) -> {
              if (!json.path("properties").has(name)) {
                problems.addAll(compare(readersOthers, written, prefix + name));
              }
            });
    problems.addAll(
        compare(
            readersOthers,
            json.has("patternProperties") ? writer.schemaAt("additionalProperties") : writersOthers,
            prefix + "*"));
    for (JsonNode name : json.path("required")) {
      if (!writer.requires(name.asText())
          && !json.path("properties").path(name.asText()).has("default")) {
        problems.add(
            problem(
                prefix + name.asText(),
                "is required and has no default, and the writer may lack it"));
      }
    }
  }

  /** An array has schemas for its first items, in either draft's notation, and one for the rest. */
  private void compareItems(Node reader, Constraints writer, String path, List<String> problems) {
    JsonNode json = reader.json();
    boolean readerListsItems = json.path("items").isArray();
    boolean writerListsItems = writer.get("items").isArray();
    JsonNode readersFirst = json.path(readerListsItems ? "items" : "prefixItems");
    Node writersFirst = writer.schemaAt(writerListsItems ? "items" : "prefixItems");
    Node readersRest = reader.at(json.path(readerListsItems ? "additionalItems" : "items"));
    Node writersRest = writer.schemaAt(writerListsItems ? "additionalItems" : "items");
    for (int index = 0;
        index < Math.max(readersFirst.size(), writersFirst.json().size());
        index++) {
      problems.addAll(
          compare(
              readersFirst.has(index) ? reader.at(readersFirst.get(index)) : readersRest,
              writersFirst.json().has(index)
                  ? writersFirst.at(writersFirst.json().get(index))
                  : writersRest,
              path + "[" + index + "]"));
    }
    problems.addAll(compare(readersRest, writersRest, path + "[]"));
  }

  private static boolean allowsType(JsonNode reader, String type) {
    List<String> types = Constraints.typesIn(reader.path("type"));
    return types.contains(type) || (type.equals("integer") && types.contains("number"));
  }

  private static String problem(String path, String reason) {
    return (path.isEmpty() ? "the value" : "the field " + path) + " " + reason;
  }
}
