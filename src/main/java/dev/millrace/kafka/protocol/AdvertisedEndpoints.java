package dev.millrace.kafka.protocol;

import dev.millrace.config.HostPort;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.NodeRegistration;
import org.jspecify.annotations.Nullable;

/** Where one client is told to find each node: at the listener of the name that it came in by. */
public record AdvertisedEndpoints(ClientSession client, int self, Metadata metadata) {
  /** Null for a node that is unknown, or has no such listener. */
  public @Nullable HostPort of(int node) {
    if (node == self) {
      return client.advertised();
    }
    NodeRegistration member = metadata.registration(node);
    return member == null ? null : member.node().listeners().get(client.listener());
  }
}
