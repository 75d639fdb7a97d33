package dev.millrace.web;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** JSON for tests, which write it with ' for " so that it needs no escapes. */
final class TestJson {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private TestJson() {}

  @SuppressWarnings("AnnotateFormatMethod") // Its callers build their templates at run time.
  static String text(String template, Object... arguments) {
    return template.formatted(arguments).replace('\'', '"');
  }

  static JsonNode of(String template, Object... arguments) {
    return parse(text(template, arguments));
  }

  static JsonNode parse(String json) {
    try {
      return MAPPER.readTree(json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Records whose key and value are each number of the range. */
  static String numbered(int from, int to) {
    return IntStream.range(from, to)
        .mapToObj(n -> text("{'key':'%d','value':%d}", n, n))
        .collect(Collectors.joining(","));
  }

  static List<Integer> values(List<JsonNode> records) {
    return records.stream().map(record -> record.get("value").asInt()).toList();
  }

  static List<Integer> range(int from, int to) {
    return IntStream.range(from, to).boxed().toList();
  }
}
