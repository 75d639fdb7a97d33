package dev.millrace.kafka.net;

import dev.millrace.config.HostPort;
import dev.millrace.metadata.Member;
import dev.millrace.metadata.Metadata;
import org.jspecify.annotations.Nullable;

/** Where one client is told to find each node: at the listener of the name that it came in by. */
public record Endpoints(Client client, int self, Metadata metadata) {
  /** Null for a node that is unknown, or has no such listener. */
  public @Nullable HostPort of(int node) {
    if (node == self) {
      return client.advertised();
    }
    Member member = metadata.member(node);
    return member == null ? null : member.node().listeners().get(client.listener());
  }
}
