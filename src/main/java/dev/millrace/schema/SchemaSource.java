package dev.millrace.schema;

import java.util.List;

/**
 * All the text that parsing a schema takes.
 *
 * @param imports what it refers to, directly or not, each once and after those that it refers to
 */
public record SchemaSource(SchemaType type, String text, List<Import> imports) {
  /** Of the text with all its imports, in characters. */
  public static final int MAX_LENGTH = 8 * SchemaText.MAX_LENGTH;

  public record Import(String name, String text) {}

  public int length() {
    return text.length() + imports.stream().mapToInt(each -> each.text().length()).sum();
  }
}
