package dev.millrace.kafka.protocol;

import dev.millrace.config.HostPort;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.NodeRegistration;
import org.jspecify.annotations.Nullable;

/**
 * The addresses advertised to one client: each node's listener with the same name as the one that
 * the client came in by.
 */
public record AdvertisedEndpoints(ClientSession client, int self, Metadata metadata) {
  /** Null for a node that is unknown, or has no such listener. */
  public @Nullable HostPort of(int node) {
    if (node == self) {
      return client.advertised();
    }
    NodeRegistration registration = metadata.registration(node);
    return registration == null ? null : registration.node().listeners().get(client.listener());
  }
}
