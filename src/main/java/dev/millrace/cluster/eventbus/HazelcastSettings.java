package dev.millrace.cluster.eventbus;

import com.hazelcast.config.AdvancedNetworkConfig;
import com.hazelcast.config.ClassFilter;
import com.hazelcast.config.Config;
import com.hazelcast.config.JavaSerializationFilterConfig;
import com.hazelcast.config.JoinConfig;
import com.hazelcast.config.ServerSocketEndpointConfig;
import com.hazelcast.config.TcpIpConfig;
import com.hazelcast.instance.EndpointQualifier;
import com.hazelcast.spi.MemberAddressProvider;
import dev.millrace.bus.WireFormat;
import dev.millrace.cluster.peer.ClusterPort;
import dev.millrace.cluster.peer.PeerRoutes;
import dev.millrace.config.HostPort;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Configures Hazelcast to connect only to the nodes that the heartbeats reach, and to hold no data.
 */
final class HazelcastSettings {
  private static final Map<String, String> PRIVATE =
      Map.of(
          "hazelcast.phone.home.enabled", "false",
          "hazelcast.discovery.enabled", "false",
          "hazelcast.socket.bind.any", "false",
          // The route to each node picks the source address.
          "hazelcast.socket.client.bind", "false",
          "hazelcast.shutdownhook.enabled", "false",
          "hazelcast.logging.type", "slf4j",
          "hazelcast.health.monitoring.level", "OFF");

  /** The defaults wait 60 s to notice a silent member, and 300 s to merge after a split. */
  private static final Map<String, String> QUICK_TO_HEAL =
      Map.of(
          "hazelcast.heartbeat.interval.seconds", "1",
          "hazelcast.max.no.heartbeat.seconds", "5",
          "hazelcast.merge.first.run.delay.seconds", "1",
          "hazelcast.merge.next.run.delay.seconds", "2");

  private static final Map<String, String> QUICK_TO_JOIN =
      Map.of(
          "hazelcast.wait.seconds.before.join", "0",
          "hazelcast.max.wait.seconds.before.join", "0",
          "hazelcast.mastership.claim.timeout.seconds", "5",
          "hazelcast.member.list.publish.interval.seconds", "5",
          "hazelcast.socket.connect.timeout.seconds", "2",
          "hazelcast.operation.call.timeout.millis", "5000",
          // At the end of this a member would shut down for good.
          "hazelcast.max.join.seconds", "2000000");

  private static final Map<String, String> SMALL =
      Map.of(
          "hazelcast.partition.count", "1",
          "hazelcast.operation.thread.count", "1",
          "hazelcast.operation.generic.thread.count", "1",
          "hazelcast.operation.response.thread.count", "1",
          "hazelcast.io.thread.count", "1",
          "hazelcast.event.thread.count", "1",
          "hazelcast.event.queue.capacity", "1000");

  private HazelcastSettings() {}

  /** Blocks, to look this node's name up. The addresses are first ports. */
  static Config of(UUID cluster, InetSocketAddress bound, HostPort advertised, PeerRoutes routes) {
    // Hazelcast logs some things before it reads its configuration.
    System.getProperties().putIfAbsent("hazelcast.logging.type", "slf4j");
    // With the version, so that nodes that cannot read each other's envelopes do not share a bus.
    var config = new Config().setClusterName("millrace-" + WireFormat.VERSION + "-" + cluster);
    PRIVATE.forEach(config::setProperty);
    QUICK_TO_HEAL.forEach(config::setProperty);
    QUICK_TO_JOIN.forEach(config::setProperty);
    SMALL.forEach(config::setProperty);
    config.getJetConfig().setEnabled(false);
    config.getMetricsConfig().setEnabled(false);
    config.getManagementCenterConfig().setScriptingEnabled(false).setDataAccessEnabled(false);
    network(
        config.getAdvancedNetworkConfig(),
        ClusterPort.HAZELCAST.of(bound),
        ClusterPort.HAZELCAST.of(advertised),
        routes);
    config.getSerializationConfig().setJavaSerializationFilterConfig(exceptionsOnlyFilter());
    return config;
  }

  private static void network(
      AdvancedNetworkConfig network,
      InetSocketAddress bound,
      HostPort advertised,
      PeerRoutes routes) {
    // With an endpoint for members alone, Hazelcast neither loads nor serves its clients' protocol.
    var members = new ServerSocketEndpointConfig();
    members.setPort(bound.getPort()).setPortAutoIncrement(false).setReuseAddress(true);
    network.setEnabled(true).setMemberEndpointConfig(members);
    network
        .getMemberAddressProviderConfig()
        .setEnabled(true)
        .setImplementation(
            new FixedAddressProvider(
                bound, new InetSocketAddress(advertised.host(), advertised.port())));
    JoinConfig join = network.getJoin();
    join.getMulticastConfig().setEnabled(false);
    join.getAutoDetectionConfig().setEnabled(false);
    join.setTcpIpConfig(
        new ReachableMembers(advertised, routes).setEnabled(true).setConnectionTimeoutSeconds(1));
  }

  /** Members send each other their exceptions as Java objects, and nothing else that way. */
  static JavaSerializationFilterConfig exceptionsOnlyFilter() {
    return new JavaSerializationFilterConfig()
        .setDefaultsDisabled(true)
        .setWhitelist(
            new ClassFilter()
                .addPackages("com.hazelcast.core", "com.hazelcast.spi.exception")
                .addClasses(
                    // While members join, these exceptions mean "retry".
                    "com.hazelcast.internal.cluster.impl.ClusterTopologyChangedException",
                    "com.hazelcast.internal.cluster.impl.MasterNodeChangedException",
                    "com.hazelcast.internal.partition.PartitionStateVersionMismatchException",
                    "java.lang.Throwable",
                    "java.lang.Exception",
                    "java.lang.RuntimeException",
                    "java.lang.IllegalStateException",
                    "java.lang.IllegalArgumentException",
                    "java.lang.StackTraceElement",
                    "[Ljava.lang.StackTraceElement;",
                    "java.util.Collections$EmptyList"));
  }

  /**
   * Hazelcast reads its member list for each join and each split-brain check. A frozen node on the
   * list would hold a join up, since it accepts connections and then never responds.
   */
  private static final class ReachableMembers extends TcpIpConfig {
    private final HostPort advertised;
    private final PeerRoutes routes;

    ReachableMembers(HostPort advertised, PeerRoutes routes) {
      this.advertised = advertised;
      this.routes = routes;
    }

    @Override
    public List<String> getMembers() {
      Stream<HostPort> others =
          routes.toAll(ClusterPort.HAZELCAST).stream()
              .map(at -> new HostPort(at.getAddress().getHostAddress(), at.getPort()));
      return Stream.concat(Stream.of(advertised), others).map(HostPort::toString).toList();
    }
  }

  /** Keeps Hazelcast from choosing among the machine's interfaces. */
  private record FixedAddressProvider(InetSocketAddress bound, InetSocketAddress announced)
      implements MemberAddressProvider {
    @Override
    public InetSocketAddress getBindAddress() {
      return bound;
    }

    @Override
    public InetSocketAddress getBindAddress(EndpointQualifier endpoint) {
      return bound;
    }

    @Override
    public InetSocketAddress getPublicAddress() {
      return announced;
    }

    @Override
    public InetSocketAddress getPublicAddress(EndpointQualifier endpoint) {
      return announced;
    }
  }
}
