package dev.millrace.cluster;

import dev.millrace.cluster.peer.ClusterPort;
import dev.millrace.config.ClusterMember;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.config.Settings;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.UnknownHostException;
import java.util.Collections;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Where this node listens, and each node's configured address. Each is the first of a node's {@link
 * ClusterPort}s.
 *
 * @param listed includes this node
 */
record ClusterAddresses(int self, InetSocketAddress bound, SortedMap<Integer, HostPort> listed) {

  /** Blocks. Tries every port now, because Ratis and Hazelcast bind theirs late, and fail badly. */
  static ClusterAddresses of(Config config) {
    SortedMap<Integer, HostPort> listed = new TreeMap<>();
    for (ClusterMember member : config.get(Settings.CLUSTER_MEMBERS)) {
      listed.put(member.node(), member.address());
    }
    var bound = new InetSocketAddress(config.clusterHost(), config.get(Settings.CLUSTER_PORT));
    if (bound.isUnresolved()) {
      throw ClusterPort.unusable(bound, new UnknownHostException("the name is unknown"));
    }
    var addresses =
        new ClusterAddresses(
            config.get(Settings.NODE), bound, Collections.unmodifiableSortedMap(listed));
    addresses.refuseUnreachableBinding();
    for (ClusterPort port : ClusterPort.values()) {
      tryToBind(port.of(bound));
    }
    return addresses;
  }

  HostPort advertised() {
    return Objects.requireNonNull(listed.get(self));
  }

  /** The default host is loopback, where no other node could ever connect to this one. */
  private void refuseUnreachableBinding() {
    InetAddress resolved =
        new InetSocketAddress(advertised().host(), advertised().port()).getAddress();
    InetAddress local = bound.getAddress();
    if (local.isLoopbackAddress() && resolved != null && !resolved.equals(local)) {
      throw new StartupException(
          "cluster.members has this node at %s, but it listens on %s; set cluster.host"
              .formatted(advertised(), bound.getHostString()));
    }
  }

  private static void tryToBind(InetSocketAddress address) {
    try (var socket = new ServerSocket()) {
      socket.setReuseAddress(true);
      socket.bind(address);
    } catch (IOException e) {
      throw ClusterPort.unusable(address, e);
    }
  }
}
