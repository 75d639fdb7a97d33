package dev.millrace.kafka.conformance;

import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;

/** Odd requests by name. Each is sent on a new connection, and sums up the response as text. */
abstract class Cases {
  static final Named MISSING = new Named("missing", new Uuid(7, 7));

  private final Map<String, Function<RawClient, Object>> cases = new LinkedHashMap<>();

  static List<Cases> all() {
    return List.of(
        new ProduceCases(),
        new ProducerCases(),
        new FetchCases(),
        new OffsetCases(),
        new MetadataCases(),
        new TopicCases(),
        new SettingCases(),
        new TransactionCases());
  }

  final void add(String name, Function<RawClient, Object> question) {
    cases.put(name, question);
  }

  final Set<String> names() {
    return cases.keySet();
  }

  final String ask(String name, int port) {
    try (var client = new RawClient(port)) {
      return String.valueOf(cases.get(name).apply(client));
    } catch (UncheckedIOException e) {
      return e.getCause() instanceof SocketTimeoutException ? "no answer" : "hangs up";
    }
  }

  static String error(short code) {
    return code == 0 ? "ok" : Errors.forCode(code).name();
  }

  static <T> String each(Collection<T> items, Function<T, Object> show) {
    return items.stream().map(show).toList().toString();
  }

  /** For responses whose order means nothing. */
  static <T> String sorted(Collection<T> items, Function<T, Object> show) {
    return items.stream().map(show).map(String::valueOf).sorted().toList().toString();
  }
}
