package dev.millrace.kafka.security;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.BrokerProcess;
import dev.millrace.testing.Certificates;
import dev.millrace.testing.Cli;
import dev.millrace.testing.Ports;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.Secured;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.security.plain.PlainLoginModule;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Three processes that require TLS and a login, with Kafka's Java client and librdkafka. */
@Tag("heavy")
class SecuredClusterIT {
  private static final String USER = "ann";
  private static final String PASSWORD = Secured.passwordOf(USER);

  @TempDir Path folder;
  private final List<BrokerProcess> nodes = new ArrayList<>();
  private Certificates certificates;

  @AfterEach
  void stop() {
    nodes.forEach(BrokerProcess::close);
  }

  @Test
  void aUserMadeThroughOneNodeWorksOnAllUntilRemovedAndNoSecretIsKept() throws Exception {
    start();
    millrace(0, "user add ann").ok();
    millrace(1, "acl allow ann read,write --topic orders --group billing").ok();
    millrace(2, "topic create orders --partitions 3").ok();
    // Each node leads a partition, and one that can list its offsets has applied all of the above.
    RawClient.until(() -> millrace(2, "topic describe orders").exitCode() == 0);
    List<String> mechanisms = List.of("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512");
    for (int i = 0; i < mechanisms.size(); i++) {
      Path line = Files.writeString(folder.resolve("line"), mechanisms.get(i) + "\n");
      kcat(mechanisms.get(i), 0, "-P -t orders -p " + i + " -l " + line);
    }
    assertThat(
            kcat("SCRAM-SHA-512", 0, "-G billing -e -X auto.offset.reset=earliest orders").lines())
        .hasSameElementsAs(mechanisms);
    assertThat(kcat("PLAIN", 1, "-C -e -t payroll")).contains("Topic authorization failed");

    Map<String, Object> settings = new HashMap<>(certificates.kafkaSettings("SASL_SSL"));
    settings.put("bootstrap.servers", nodes.get(1).bootstrap());
    settings.put("sasl.mechanism", "PLAIN");
    settings.put(
        "sasl.jaas.config",
        "%s required username=\"%s\" password=\"%s\";"
            .formatted(PlainLoginModule.class.getName(), USER, PASSWORD));
    var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    try {
      var partitions =
          IntStream.range(0, 3).mapToObj(n -> new TopicPartition("orders", n)).toList();
      consumer.assign(partitions);
      RawClient.until(
          () -> consumer.poll(Duration.ofMillis(200)).isEmpty() && reauthentications(consumer) > 0);
      assertThat(consumer.endOffsets(partitions).values()).containsOnly(1L);
      millrace(0, "user remove ann").ok();
      assertThatThrownBy(() -> consumer.poll(Duration.ofSeconds(30)))
          .isInstanceOf(SaslAuthenticationException.class);
    } finally {
      // Closing reports the failed login once more.
      Utils.closeQuietly(consumer, "the consumer");
    }

    assertThat(nodes)
        .allSatisfy(
            node ->
                assertThat(node.output()).doesNotContain(Secured.ADMIN_PASSWORD, "ssword of ann"));
    try (Stream<Path> files = Files.walk(folder.resolve("node-1"))) {
      assertThat(files.filter(Files::isRegularFile).filter(file -> !file.endsWith("reserve")))
          .isNotEmpty()
          .allSatisfy(
              file ->
                  assertThat(file)
                      .content(ISO_8859_1)
                      .doesNotContain(Secured.ADMIN_PASSWORD, "ssword of ann"));
    }
  }

  private void start() {
    certificates = new Certificates(folder);
    int[] ports = {Ports.freeBlock(5), Ports.freeBlock(5), Ports.freeBlock(5)};
    for (int node = 1; node <= ports.length; node++) {
      var process =
          new BrokerProcess(folder.resolve("node-" + node), "-XX:TieredStopAtLevel=1")
              .set("node", String.valueOf(node))
              .set("cluster.port", String.valueOf(ports[node - 1]))
              .set(
                  "cluster.members",
                  "1@127.0.0.1:%d,2@127.0.0.1:%d,3@127.0.0.1:%d"
                      .formatted(ports[0], ports[1], ports[2]))
              .set("auth.required", "true")
              .set("auth.admin-password", Secured.ADMIN_PASSWORD)
              .set("auth.reauthenticate-ms", "5000");
      certificates.settings().forEach(process::set);
      nodes.add(process.launch());
    }
    nodes.forEach(BrokerProcess::awaitServing);
  }

  private static double reauthentications(KafkaConsumer<?, ?> consumer) {
    return consumer.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals("successful-reauthentication-total"))
        .mapToDouble(metric -> (double) metric.metricValue())
        .sum();
  }

  private Cli.Result millrace(int node, String command) {
    return new Cli(nodes.get(node).bootstrap())
        .variable("MILLRACE_PASSWORD", Secured.ADMIN_PASSWORD)
        .variable("MILLRACE_NEW_PASSWORD", PASSWORD)
        .run((command + " --user admin --tls-ca " + certificates.authority()).split(" "));
  }

  /** Standard output, or standard error if it is to fail. */
  private String kcat(String mechanism, int exitCode, String words) throws Exception {
    Path settings =
        Files.write(
            folder.resolve("kcat.conf"),
            List.of(
                "security.protocol=SASL_SSL",
                "ssl.ca.location=" + certificates.authority(),
                "sasl.mechanism=" + mechanism,
                "sasl.username=" + USER,
                "sasl.password=" + PASSWORD));
    var builder =
        new ProcessBuilder("kcat", "-q", "-F", settings.toString(), "-b", nodes.get(2).bootstrap());
    builder.command().addAll(List.of(words.split(" ")));
    Path out = folder.resolve("out");
    Path err = folder.resolve("err");
    Process kcat = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    try {
      assertThat(kcat.waitFor(60, TimeUnit.SECONDS)).as("kcat %s ends", words).isTrue();
      assertThat(kcat.exitValue()).as(Files.readString(err)).isEqualTo(exitCode);
      return Files.readString(exitCode == 0 ? out : err);
    } finally {
      kcat.destroyForcibly();
    }
  }
}
