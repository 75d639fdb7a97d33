package dev.millrace.kafka.admin;

import static java.util.stream.Collectors.joining;

import dev.millrace.config.HostPort;
import dev.millrace.config.ListenerConfig;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.metadata.NodeRegistration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A node's listeners as Kafka's settings spell them. The default one is named after its security
 * protocol, as it is in Kafka.
 */
record KafkaListeners(List<ListenerConfig> listeners, boolean needsLogin) {
  /** The client's own listener has the address that Metadata gives it. */
  String advertised(ClientSession client, @Nullable NodeRegistration self) {
    Map<String, HostPort> addresses =
        new HashMap<>(self == null ? Map.of() : self.node().listeners());
    addresses.put(client.listener(), client.advertised());
    return listeners.stream()
        .filter(listener -> addresses.containsKey(listener.name()))
        .map(listener -> nameOf(listener) + "://" + addresses.get(listener.name()))
        .collect(joining(","));
  }

  String protocols() {
    return listeners.stream()
        .map(listener -> nameOf(listener) + ":" + protocolOf(listener))
        .collect(joining(","));
  }

  private String nameOf(ListenerConfig listener) {
    String protocol = protocolOf(listener);
    boolean isTaken = listeners.stream().anyMatch(each -> each.name().equalsIgnoreCase(protocol));
    return listener.name().equals(ListenerConfig.DEFAULT_NAME) && !isTaken
        ? protocol
        : listener.name().toUpperCase(Locale.ROOT);
  }

  private String protocolOf(ListenerConfig listener) {
    return (needsLogin ? "SASL_" : "") + (listener.tls() ? "SSL" : "PLAINTEXT");
  }
}
