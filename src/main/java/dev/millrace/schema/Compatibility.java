package dev.millrace.schema;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;

/** What a subject asks of a new version. The names are those of the API, and are stored. */
public enum Compatibility {
  NONE(false, false, false),
  BACKWARD(true, false, false),
  BACKWARD_TRANSITIVE(true, false, true),
  FORWARD(false, true, false),
  FORWARD_TRANSITIVE(false, true, true),
  FULL(true, true, false),
  FULL_TRANSITIVE(true, true, true);

  private static final int MAX_PROBLEMS = 50;

  private final boolean readsOld;
  private final boolean isReadByOld;
  private final boolean isTransitive;

  Compatibility(boolean readsOld, boolean isReadByOld, boolean isTransitive) {
    this.readsOld = readsOld;
    this.isReadByOld = isReadByOld;
    this.isTransitive = isTransitive;
  }

  /** Those of a subject's versions, oldest first, that a new one is compared with. */
  public <T> List<T> compared(List<T> versions) {
    int count = this == NONE ? 0 : isTransitive ? versions.size() : Math.min(1, versions.size());
    return versions.subList(versions.size() - count, versions.size());
  }

  /** Why the schema cannot follow these, which are by version. Empty if it can. */
  public List<String> problems(ParsedSchema schema, SortedMap<Integer, ParsedSchema> earlier) {
    List<String> problems = new ArrayList<>();
    for (Map.Entry<Integer, ParsedSchema> entry : earlier.entrySet()) {
      String version = "version " + entry.getKey();
      ParsedSchema old = entry.getValue();
      if (this != NONE && old.type() != schema.type()) {
        problems.add(
            "The new schema is %s, and %s is %s".formatted(schema.type(), version, old.type()));
        continue;
      }
      if (readsOld) {
        schema
            .problemsReading(old)
            .forEach(it -> problems.add("The new schema cannot read " + version + ": " + it));
      }
      if (isReadByOld) {
        old.problemsReading(schema)
            .forEach(
                it ->
                    problems.add("A reader of " + version + " cannot read the new schema: " + it));
      }
    }
    return problems.stream().limit(MAX_PROBLEMS).toList();
  }
}
