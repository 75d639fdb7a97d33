package dev.millrace.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.record.Header;
import dev.millrace.record.RecordContents;
import java.util.List;
import java.util.Random;

/** Records and results for the tests of expressions. */
final class TestRecords {
  private TestRecords() {}

  static FilterInput withValue(String payload) {
    return record(null, bytes(payload));
  }

  static FilterInput record(byte[] key, byte[] value, Header... headers) {
    return new FilterInput(2, 7, new RecordContents(5, key, value, List.of(headers)));
  }

  /** The map's result as text, or null if it fails. */
  static String map(String expression, FilterInput input) {
    try {
      return new String(ValueMapper.compile(expression).apply(input), UTF_8);
    } catch (ValueMapper.EvaluationException failure) {
      return null;
    }
  }

  static byte[] bytes(String text) {
    return text == null ? null : text.getBytes(UTF_8);
  }

  static <T> T anyOf(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
