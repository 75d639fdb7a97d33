package dev.millrace.cluster.peer;

import dev.millrace.config.HostPort;
import dev.millrace.model.StartupException;
import java.net.InetSocketAddress;

/** The five ports in a row, from {@code cluster.port}, that nodes use among themselves. */
public enum ClusterPort {
  HEARTBEATS(0),
  LINK(1),
  RAFT(2),
  HAZELCAST(3),
  EVENT_BUS(4);

  private final int offset;

  ClusterPort(int offset) {
    this.offset = offset;
  }

  public HostPort of(HostPort first) {
    return new HostPort(first.host(), first.port() + offset);
  }

  public InetSocketAddress of(InetSocketAddress first) {
    return new InetSocketAddress(first.getAddress(), first.getPort() + offset);
  }

  public static StartupException unusable(InetSocketAddress address, Throwable cause) {
    return new StartupException(
        "Cannot listen on %s (%s); change cluster.host, or cluster.port, the first of five in a row"
            .formatted(
                new HostPort(address.getHostString(), address.getPort()), cause.getMessage()),
        cause);
  }
}
