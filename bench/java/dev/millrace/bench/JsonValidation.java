package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.google.common.base.Utf8;
import dev.millrace.json.JsonValue;
import dev.millrace.json.RecordJson;
import dev.millrace.record.RecordContents;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;

/** Times Millrace's check that a value is JSON, beside the same check by Jackson's parser. */
public final class JsonValidation {
  private static final int WARM_UP_ROUNDS = 20;
  private static final int ROUNDS = 41;
  private static final long ROUND_NANOS = 25_000_000;
  private static final int REPORTS_IN_LARGE_VALUE = 320;
  private static final String ROW = "%-16s %12s %12s %20s%n";
  private static final byte[] KEY = "uw61345682".getBytes(UTF_8);
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  private static final JsonFactory JACKSON =
      JsonFactory.builder().disable(JsonFactory.Feature.CHARSET_DETECTION).build();

  private JsonValidation() {}

  /** The argument is a file of JSON Lines. */
  public static void main(String[] arguments) throws IOException {
    List<String> lines = Files.readAllLines(Path.of(arguments[0]));
    String large = "[" + String.join(",", lines.subList(0, REPORTS_IN_LARGE_VALUE)) + "]";
    System.out.printf(ROW, "ns a value", "Millrace", "Jackson", "all of rendering");
    compare("small JSON", lines, true);
    compare("large JSON", List.of(large), true);
    compare("small text", lines.stream().map(line -> "quake " + line).toList(), false);
  }

  private static void compare(String name, List<String> texts, boolean isJson) {
    List<byte[]> values = texts.stream().map(text -> text.getBytes(UTF_8)).toList();
    List<Predicate<byte[]>> cases =
        List.of(
            value -> JsonValue.isValid(value) == isJson,
            value -> jacksonAccepts(value) == isJson,
            value -> render(value).length > value.length);
    long[][] nanos = new long[cases.size()][ROUNDS];
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
      for (int i = 0; i < cases.size(); i++) {
        nanos[i][Math.max(round, 0)] = nanosPerValue(cases.get(i), values);
      }
    }
    System.out.printf(ROW, name, median(nanos[0]), median(nanos[1]), median(nanos[2]));
  }

  private static long nanosPerValue(Predicate<byte[]> succeeds, List<byte[]> values) {
    long start = THREADS.getCurrentThreadCpuTime();
    long count = 0;
    long elapsed;
    do {
      for (byte[] value : values) {
        if (!succeeds.test(value)) {
          throw new IllegalStateException("Wrong result for " + new String(value, UTF_8));
        }
      }
      count += values.size();
      elapsed = THREADS.getCurrentThreadCpuTime() - start;
    } while (elapsed < ROUND_NANOS);
    return elapsed / count;
  }

  /** Jackson at its fastest: it decodes no string, and so lets escaped lone surrogates pass. */
  private static boolean jacksonAccepts(byte[] value) {
    try (JsonParser parser = JACKSON.createParser(value)) {
      return Utf8.isWellFormed(value)
          && parser.nextToken() != null
          && parser.skipChildren().nextToken() == null;
    } catch (IOException notJson) {
      return false;
    }
  }

  private static byte[] render(byte[] value) {
    return RecordJson.write(
        3, 123_456_789, new RecordContents(1_517_363_399_650L, KEY, value, List.of()), false);
  }

  private static long median(long[] samples) {
    return Arrays.stream(samples).sorted().toArray()[samples.length / 2];
  }
}
