package dev.millrace.cli.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import dev.millrace.json.JsonValue;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** Schemas as lines for people, and the difference between two. */
final class SchemaLines {
  /** Beyond this, the part that differs is shown as replaced whole. */
  private static final long MAX_PAIRS = 16_000_000;

  private SchemaLines() {}

  /** JSON is indented. Its numbers keep their digits. */
  static List<String> of(JsonObject version) {
    String text = version.getString("schema");
    if (!JsonValue.isValid(text.getBytes(UTF_8))) {
      return text.lines().toList();
    }
    var factory = new JsonFactory();
    var indented = new StringWriter();
    try (JsonParser in = factory.createParser(text);
        JsonGenerator out = factory.createGenerator(indented)) {
      out.setPrettyPrinter(new DefaultPrettyPrinter().withArrayIndenter(new DefaultIndenter()));
      for (JsonToken token = in.nextToken(); token != null; token = in.nextToken()) {
        if (token.isNumeric()) {
          out.writeNumber(in.getText());
        } else {
          out.copyCurrentEvent(in);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return indented.toString().lines().toList();
  }

  /** Every line of both, after a minus, a plus, or a space if both have it. */
  static List<String> diff(List<String> before, List<String> after) {
    int shorter = Math.min(before.size(), after.size());
    int head = 0;
    while (head < shorter && before.get(head).equals(after.get(head))) {
      head++;
    }
    int tail = 0;
    while (head + tail < shorter
        && before.get(before.size() - 1 - tail).equals(after.get(after.size() - 1 - tail))) {
      tail++;
    }
    List<String> lines = new ArrayList<>();
    before.subList(0, head).forEach(line -> lines.add(" " + line));
    addChanges(
        before.subList(head, before.size() - tail),
        after.subList(head, after.size() - tail),
        lines);
    before.subList(before.size() - tail, before.size()).forEach(line -> lines.add(" " + line));
    return lines;
  }

  /** Keeps the longest common subsequence. */
  private static void addChanges(List<String> before, List<String> after, List<String> lines) {
    int old = 0;
    int now = 0;
    if ((long) before.size() * after.size() <= MAX_PAIRS) {
      int[][] common = new int[before.size() + 1][after.size() + 1];
      for (int i = before.size() - 1; i >= 0; i--) {
        for (int j = after.size() - 1; j >= 0; j--) {
          common[i][j] =
              before.get(i).equals(after.get(j))
                  ? common[i + 1][j + 1] + 1
                  : Math.max(common[i + 1][j], common[i][j + 1]);
        }
      }
      while (old < before.size() && now < after.size()) {
        if (before.get(old).equals(after.get(now))) {
          lines.add(" " + before.get(old++));
          now++;
        } else if (common[old + 1][now] >= common[old][now + 1]) {
          lines.add("-" + before.get(old++));
        } else {
          lines.add("+" + after.get(now++));
        }
      }
    }
    before.subList(old, before.size()).forEach(line -> lines.add("-" + line));
    after.subList(now, after.size()).forEach(line -> lines.add("+" + line));
  }
}
