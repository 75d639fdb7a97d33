package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds the tables in docs/kafka.md to what a broker does. */
class DocumentedProtocolTest {
  @AutoClose static TestBroker broker;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).start();
  }

  @Test
  void theApisAreThoseAdvertised() throws IOException {
    var advertised =
        broker
            .wire()
            .call(ApiVersionsResponseData.class, new ApiVersionsRequestData(), 0)
            .apiKeys();

    assertThat(rows("## Calls").stream().map(row -> row.get(0) + " " + row.get(1)))
        .containsExactlyInAnyOrderElementsOf(
            advertised.stream()
                .map(
                    api ->
                        ApiKeys.forId(api.apiKey()).name
                            + " "
                            + api.minVersion()
                            + "-"
                            + api.maxVersion())
                .toList());
  }

  @Test
  void everyOtherApiOfAKafkaBrokerIsListedAsNotServed() throws IOException {
    var advertised =
        broker
            .wire()
            .call(ApiVersionsResponseData.class, new ApiVersionsRequestData(), 0)
            .apiKeys();

    assertThat(
            rows("### Not served").stream()
                .flatMap(row -> Arrays.stream(row.get(0).split(", ", -1))))
        .containsExactlyInAnyOrderElementsOf(
            ApiKeys.brokerApis().stream()
                .filter(key -> key.hasValidVersion() && advertised.find(key.id) == null)
                .map(key -> key.name)
                .toList());
  }

  @Test
  void everyTopicSettingIsListedOnceWithItsDefault() throws IOException {
    List<String> listed = new ArrayList<>();
    for (String heading : List.of("### Honoured", "### Refused", "### Kept without effect")) {
      rows(heading).forEach(row -> listed.add(row.get(0) + "=" + row.get(1)));
    }
    var topic = new ConfigResource(ConfigResource.Type.TOPIC, broker.topic(1));
    var described = TestBroker.get(broker.admin().describeConfigs(List.of(topic)).all()).get(topic);

    assertThat(listed)
        .containsExactlyInAnyOrderElementsOf(
            described.entries().stream().map(entry -> entry.name() + "=" + entry.value()).toList());
  }

  @Test
  void whatIsListedAsRefusedIsRefusedByName() throws IOException {
    assertThat(rows("### Refused"))
        .isNotEmpty()
        .allSatisfy(
            row ->
                assertThatThrownBy(() -> broker.topic(1, row.get(0), "true"))
                    .hasMessageContaining(row.get(0)));
  }

  @Test
  void whatIsListedAsKeptIsAccepted() throws IOException {
    String[] settings =
        rows("### Kept without effect").stream()
            .flatMap(row -> row.stream().limit(2))
            .toArray(String[]::new);
    var topic = new ConfigResource(ConfigResource.Type.TOPIC, broker.topic(1, settings));
    var described = TestBroker.get(broker.admin().describeConfigs(List.of(topic)).all()).get(topic);

    assertThat(described.entries())
        .filteredOn(entry -> !entry.isDefault())
        .hasSize(settings.length / 2)
        .isNotEmpty();
  }

  /** The cells of the first table under the heading, without backticks. */
  private static List<List<String>> rows(String heading) throws IOException {
    return Files.readAllLines(Path.of("docs/kafka.md")).stream()
        .dropWhile(line -> !line.equals(heading))
        .dropWhile(line -> !line.startsWith("|"))
        .takeWhile(line -> line.startsWith("|"))
        .skip(2)
        .map(
            line ->
                Arrays.stream(line.replace("`", "").split("\\|", -1))
                    .skip(1)
                    .map(String::strip)
                    .toList())
        .toList();
  }
}
