package dev.millrace.schema;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A schema as the registry keeps it. Equal ones share an id.
 *
 * @param metadata JSON that only clients interpret, and likewise {@code ruleSet}
 */
public record SchemaText(
    SchemaType type,
    String text,
    List<Reference> references,
    @Nullable String metadata,
    @Nullable String ruleSet) {
  /** Of one schema's text, in characters. */
  public static final int MAX_LENGTH = 1 << 20;

  /** {@code name} is what the text calls the other schema: a type, a file or a URL. */
  public record Reference(String name, String subject, int version) {}

  public SchemaText(SchemaType type, String text) {
    this(type, text, List.of(), null, null);
  }

  public SchemaText withText(String changed) {
    return new SchemaText(type, changed, references, metadata, ruleSet);
  }

  /** About the memory that it takes. */
  public int bytes() {
    return 100 + 2 * toString().length();
  }
}
