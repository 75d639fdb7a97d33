package dev.millrace.kafka.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Holds every case to its answer in {@code conformance/}. A line there is {@code case => answer},
 * and Apache Kafka 4.4 gives that answer too, unless a line {@code Kafka: answer} follows.
 */
class ConformanceTest {
  @AutoClose static TestBroker broker;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).start();
  }

  @TestFactory
  List<DynamicTest> oddRequestsGetTheRecordedAnswers() throws IOException {
    List<DynamicTest> tests = new ArrayList<>();
    for (Cases cases : Cases.all()) {
      Map<String, String> responses = responses(cases.getClass().getSimpleName());
      assertThat(responses.keySet()).containsExactlyElementsOf(cases.names());
      responses.forEach(
          (name, response) ->
              tests.add(
                  dynamicTest(
                      name,
                      () ->
                          assertThat(cases.ask(name, broker.port()))
                              .as(name)
                              .isEqualTo(response))));
    }
    return tests;
  }

  private Map<String, String> responses(String file) throws IOException {
    Map<String, String> responses = new LinkedHashMap<>();
    try (InputStream in = getClass().getResourceAsStream("/conformance/" + file + ".txt")) {
      new String(in.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.startsWith(" "))
          .map(line -> line.split(" => ", 2))
          .forEach(parts -> responses.put(parts[0], parts[1]));
    }
    return responses;
  }
}
