package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** The demo's earthquake reports, of about 200 bytes each, over and over. */
final class Earthquakes {
  private static final List<byte[]> LINES = load();
  private static final List<JsonObject> PARSED = new ArrayList<>();

  private Earthquakes() {}

  static int count() {
    return LINES.size();
  }

  static byte[] line(int number) {
    return LINES.get(number % LINES.size());
  }

  /** The report with more fields at its start, given as JSON with a comma after each. */
  static byte[] withFields(String fields, int number) {
    return ("{" + fields + new String(line(number), UTF_8).substring(1)).getBytes(UTF_8);
  }

  static JsonObject parsed(int number) {
    if (PARSED.isEmpty()) {
      LINES.forEach(line -> PARSED.add(new JsonObject(new String(line, UTF_8))));
    }
    return PARSED.get(number % PARSED.size());
  }

  private static List<byte[]> load() {
    try (InputStream in = Earthquakes.class.getResourceAsStream("/demo/earthquakes.jsonl")) {
      return new String(in.readAllBytes(), UTF_8)
          .lines()
          .map(line -> line.getBytes(UTF_8))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
