package dev.millrace.client.internal.common;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.Mechanism;
import dev.millrace.client.SubscribeOptions;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** Turns a client's options into the properties of kafka-clients. Each map may be added to. */
public final class KafkaClientConfigs {
  private KafkaClientConfigs() {}

  /** What producers, consumers and admin clients all take. */
  public static Map<String, Object> common(ClientOptions options) {
    Map<String, Object> settings = new HashMap<>();
    settings.put("bootstrap.servers", options.getServers());
    settings.put("client.id", options.getName());
    settings.put("metric.reporters", "");
    settings.put("enable.metrics.push", false);
    // Short enough for a request to a frozen node to be tried again elsewhere.
    settings.put("request.timeout.ms", timeoutMs(options) / 3);
    settings.put("socket.connection.setup.timeout.ms", 3000);
    String user = options.getUser();
    String password = options.getPassword();
    if (user != null && password != null) {
      settings.put("security.protocol", options.isTls() ? "SASL_SSL" : "SASL_PLAINTEXT");
      settings.put("sasl.mechanism", options.getMechanism().toString());
      settings.put("sasl.jaas.config", login(options.getMechanism(), user, password));
    } else if (options.getToken() != null) {
      settings.put("security.protocol", options.isTls() ? "SASL_SSL" : "SASL_PLAINTEXT");
      settings.putAll(TokenLogin.settings(options.getToken()));
    } else if (options.isTls()) {
      settings.put("security.protocol", "SSL");
    }
    ClientCertificate.of(options).ifPresent(own -> settings.putAll(own.settings()));
    // Kafka's clients refuse to be given both certificates and a store.
    if (options.getTrustedCertificates() != null
        && !options.getProperties().containsKey("ssl.truststore.location")) {
      settings.put("ssl.truststore.type", "PEM");
      settings.put(
          "ssl.truststore.certificates",
          TrustedCertificates.certificatesIn(options.getTrustedCertificates()));
    }
    settings.putAll(options.getProperties());
    return settings;
  }

  public static Map<String, Object> admin(ClientOptions options) {
    Map<String, Object> settings = common(options);
    settings.putIfAbsent("default.api.timeout.ms", timeoutMs(options));
    return settings;
  }

  public static Map<String, Object> producer(ClientOptions options) {
    Map<String, Object> settings = common(options);
    settings.putIfAbsent("delivery.timeout.ms", timeoutMs(options));
    settings.putIfAbsent("linger.ms", 0);
    settings.putIfAbsent("batch.size", 64 << 10);
    settings.put("acks", "all");
    settings.put("enable.idempotence", true);
    settings.remove("transactional.id");
    // AsyncProducer retries until its own deadline, and lets other topics go meanwhile.
    settings.put("max.block.ms", Math.min(1000, timeoutMs(options)));
    return settings;
  }

  public static Map<String, Object> consumer(ClientOptions options, SubscribeOptions subscription) {
    Map<String, Object> settings = admin(options);
    settings.putIfAbsent("fetch.max.bytes", 8 << 20);
    settings.put("isolation.level", "read_committed");
    settings.put("allow.auto.create.topics", false);
    settings.put("enable.auto.commit", false);
    settings.put("auto.offset.reset", "none");
    settings.remove("group.id");
    if (subscription.getGroup() != null) {
      settings.put("group.id", subscription.getGroup());
      settings.put("group.protocol", "consumer");
      // The member gives up first, and so commits and stays in the group.
      Duration limit = subscription.getRebalanceTimeout().plus(options.getTimeout()).plusMinutes(1);
      settings.putIfAbsent(
          "max.poll.interval.ms", (int) Math.min(limit.toMillis(), Integer.MAX_VALUE));
    }
    if (subscription.getName() != null) {
      settings.put("client.id", subscription.getName());
    }
    return settings;
  }

  public static int timeoutMs(ClientOptions options) {
    return (int) options.getTimeout().toMillis();
  }

  private static String login(Mechanism mechanism, String user, String password) {
    String module =
        mechanism == Mechanism.PLAIN ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
    return "org.apache.kafka.common.security.%s required username=%s password=%s;"
        .formatted(module, quoted(user), quoted(password));
  }

  private static String quoted(String text) {
    return '"'
        + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n").replace("\r", "\\r")
        + '"';
  }
}
