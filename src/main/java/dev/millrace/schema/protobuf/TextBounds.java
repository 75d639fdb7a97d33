package dev.millrace.schema.protobuf;

import dev.millrace.schema.InvalidSchemaException;

/** Bounds a .proto file before Wire's parser, whose cost grows with the square of these. */
final class TextBounds {
  private static final int MAX_DEPTH = 32;
  private static final int MAX_OUTER_BLOCKS = 10_000;

  private TextBounds() {}

  static void check(String text) {
    int depth = 0;
    int outerBlocks = 0;
    for (int at = 0; at < text.length(); at = afterToken(text, at)) {
      if (text.charAt(at) == '}') {
        depth--;
      } else if (text.charAt(at) == '{' && ++depth == 1) {
        outerBlocks++;
      }
      if (depth > MAX_DEPTH || outerBlocks > MAX_OUTER_BLOCKS) {
        throw new InvalidSchemaException(
            "A file may have %d types at its top level, and %d levels"
                .formatted(MAX_OUTER_BLOCKS, MAX_DEPTH));
      }
    }
  }

  /** The end of the comment, string or other character that begins there. */
  private static int afterToken(String text, int start) {
    char first = text.charAt(start);
    if (text.startsWith("//", start) || text.startsWith("/*", start)) {
      String end = text.charAt(start + 1) == '/' ? "\n" : "*/";
      int found = text.indexOf(end, start + 2);
      return found < 0 ? text.length() : found + end.length();
    }
    int at = start + 1;
    if (first != '"' && first != '\'') {
      return at;
    }
    while (at < text.length() && text.charAt(at) != first) {
      at += text.charAt(at) == '\\' ? 2 : 1;
    }
    return at + 1;
  }
}
