package dev.millrace.kafka.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.MillraceClient;
import dev.millrace.client.NewRecord;
import dev.millrace.client.View;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.TokenEndpoint;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.security.oauthbearer.ClientJwtValidator;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Stock clients get tokens from a provider, log in with them, and outlive them. */
@Tag("heavy")
class ProviderLoginTest {
  private static final String ALLOWED_URLS = "org.apache.kafka.sasl.oauthbearer.allowed.urls";
  private static final int LIFETIME_SECONDS = 4;

  @AutoClose static TokenEndpoint provider;
  @AutoClose static Secured secured;

  private final String topic = secured.topic();

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    provider = new TokenEndpoint(LIFETIME_SECONDS);
    secured = new Secured(new TestBroker(folder).with(provider.brokerSettings())).start();
    secured.allow("Group:" + TokenEndpoint.ROLE, "READ TOPIC topic-*", "WRITE TOPIC topic-*");
    secured.allow("provider:" + TokenEndpoint.CLIENT, "READ GROUP unused");
  }

  @Test
  void kafkasJavaClientReauthenticates() {
    System.setProperty(ALLOWED_URLS, provider.tokenUrl());
    Map<String, Object> settings = new HashMap<>();
    settings.put("security.protocol", "SASL_PLAINTEXT");
    settings.put("sasl.mechanism", "OAUTHBEARER");
    settings.put("sasl.jaas.config", OAuthBearerLoginModule.class.getName() + " required;");
    settings.put("sasl.login.callback.handler.class", OAuthBearerLoginCallbackHandler.class);
    settings.put("sasl.oauthbearer.token.endpoint.url", provider.tokenUrl());
    settings.put("sasl.oauthbearer.client.credentials.client.id", TokenEndpoint.CLIENT);
    settings.put("sasl.oauthbearer.client.credentials.client.secret", TokenEndpoint.SECRET);
    // The default one needs jose4j, which kafka-clients does not bring.
    settings.put("sasl.oauthbearer.jwt.validator.class", ClientJwtValidator.class);
    settings.put("sasl.login.refresh.window.factor", 0.5);
    try (var producer = secured.broker().producer(settings);
        var consumer = secured.broker().consumer(settings)) {
      consumer.assign(List.of(new TopicPartition(topic, 0)));
      consumer.seekToBeginning(consumer.assignment());
      int before = provider.issued();
      List<String> sent = new ArrayList<>();
      List<String> read = new ArrayList<>();

      // The second new token comes only after the first has run out.
      RawClient.until(
          () -> {
            sent.add("record " + sent.size());
            producer.send(new ProducerRecord<>(topic, sent.get(sent.size() - 1))).get();
            consumer.poll(Duration.ofMillis(200)).forEach(record -> read.add(record.value()));
            return provider.issued() > before + 2
                && reauthentications(producer.metrics()) > 0
                && reauthentications(consumer.metrics()) > 0
                && read.size() >= sent.size();
          });

      assertThat(read).isEqualTo(sent);
    } finally {
      System.clearProperty(ALLOWED_URLS);
    }
  }

  @Test
  void librdkafkaReauthenticates() throws Exception {
    var builder =
        new ProcessBuilder(
            "target/librdkafka/bin/python",
            "src/test/resources/librdkafka/oidc_client.py",
            secured.broker().bootstrap(),
            topic,
            provider.tokenUrl(),
            TokenEndpoint.CLIENT,
            TokenEndpoint.SECRET);
    builder.environment().put("no_proxy", "127.0.0.1");
    Process client = builder.redirectErrorStream(true).start();
    try {
      String output = new String(client.getInputStream().readAllBytes(), UTF_8);
      assertThat(client.waitFor()).as(output).isZero();
    } finally {
      client.destroyForcibly();
    }
  }

  @Test
  void ourJavaClientAsksForEachNewToken() {
    var asked = new AtomicInteger();
    var options = new ClientOptions().setServers(secured.broker().bootstrap());
    options.setToken(
        () -> {
          asked.incrementAndGet();
          long exp = System.currentTimeMillis() / 1000 + 2;
          var provided = provider.brokerSettings();
          return Secured.token(
              "admin", "exp", exp, "iss", provided.get("auth.jwt.issuer"), "aud", "millrace");
        });
    Vertx vertx = Vertx.vertx();
    try {
      MillraceClient client = MillraceClient.connect(vertx, options).await();
      client.topics().set(topic, Map.of("cleanup.policy", "compact")).await();
      View view = client.view(topic).await();
      Instant end = Instant.now().plusSeconds(3);
      int askedAtFirst = asked.get();

      int sent = 0;
      while (Instant.now().isBefore(end)) {
        client.send(topic, NewRecord.of("value").withKey("key " + sent++)).await();
        int expected = sent;
        RawClient.until(() -> view.size() == expected);
      }

      assertThat(asked).hasValueGreaterThan(askedAtFirst);
      client.close().await();
    } finally {
      vertx.close().await();
    }
  }

  private static double reauthentications(Map<MetricName, ? extends Metric> metrics) {
    return metrics.values().stream()
        .filter(metric -> metric.metricName().name().equals("successful-reauthentication-total"))
        .mapToDouble(metric -> (double) metric.metricValue())
        .sum();
  }
}
