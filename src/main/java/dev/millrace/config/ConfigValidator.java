package dev.millrace.config;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** Rejects settings that are each well formed, but conflict with one another. */
final class ConfigValidator {
  private static final int CLUSTER_PORTS = 5;

  private final Config config;

  ConfigValidator(Config config) {
    this.config = config;
  }

  void validate() {
    validateTls();
    validateClusterMembers();
    validatePorts();
    validateDefaultPartitions();
  }

  private void validateTls() {
    config.tcpListeners().forEach(each -> requireCertificate(each.key("tls"), each.tls()));
    requireCertificate(Settings.HTTP_TLS.key(), config.httpUsesTls());
    requireWith(Settings.TLS_CERT, Settings.TLS_KEY);
    requireWith(Settings.TLS_KEY, Settings.TLS_CERT);
    requireWith(Settings.TLS_CLIENT_CA, Settings.TLS_CERT);
    requireWith(Settings.CLUSTER_TLS_CERT, Settings.CLUSTER_TLS_KEY);
    requireWith(Settings.CLUSTER_TLS_KEY, Settings.CLUSTER_TLS_CERT);
    requireWith(Settings.CLUSTER_TLS_CERT, Settings.CLUSTER_TLS_CA);
    if (config.get(Settings.TLS_CERT).isEmpty()) {
      requireWith(Settings.CLUSTER_TLS_CA, Settings.CLUSTER_TLS_CERT);
    }
  }

  private void requireCertificate(String key, boolean usesTls) {
    if (usesTls && config.get(Settings.TLS_CERT).isEmpty()) {
      throw config.invalid(key, "TLS needs tls.cert and tls.key");
    }
  }

  private void requireWith(Setting<?> setting, Setting<?> needed) {
    if (config.isGiven(setting.key()) && !config.isGiven(needed.key())) {
      throw config.invalid(setting.key(), "it needs " + needed.key() + " too");
    }
  }

  private void validateClusterMembers() {
    String key = Settings.CLUSTER_MEMBERS.key();
    Map<Integer, HostPort> listed = new HashMap<>();
    for (ClusterMember member : config.get(Settings.CLUSTER_MEMBERS)) {
      HostPort address = member.address();
      if (listed.containsKey(member.node())) {
        throw config.invalid(key, "node " + member.node() + " is listed twice");
      }
      if (address.isWildcard()) {
        throw config.invalid(key, "other nodes cannot connect to " + address);
      }
      if (address.port() > HostPort.MAX_PORT - CLUSTER_PORTS + 1
          || listed.values().stream().anyMatch(other -> overlap(address, other))) {
        throw config.invalid(
            key, "node " + member.node() + " needs five ports of its own from " + address);
      }
      listed.put(member.node(), address);
    }
    int node = config.get(Settings.NODE);
    HostPort own = listed.get(node);
    if (own == null && !listed.isEmpty()) {
      throw config.invalid(key, "it must list this node, and node is set to " + node);
    }
    int port = config.get(Settings.CLUSTER_PORT);
    if (own != null && own.port() != port) {
      throw config.invalid(
          key, "it has this node at %s, and cluster.port is %d".formatted(own, port));
    }
  }

  private static boolean overlap(HostPort a, HostPort b) {
    return a.host().equalsIgnoreCase(b.host()) && Math.abs(a.port() - b.port()) < CLUSTER_PORTS;
  }

  /** Vert.x would silently let two servers share one port, and spread connections over both. */
  private void validatePorts() {
    Map<String, HostPort> taken = new LinkedHashMap<>();
    taken.put(
        Settings.HTTP_PORT.key(), new HostPort(config.httpHost(), config.get(Settings.HTTP_PORT)));
    for (ListenerConfig listener : config.tcpListeners()) {
      String key = listener.key("port");
      HostPort address = new HostPort(listener.host(), listener.port());
      taken.forEach(
          (otherKey, other) -> {
            if (collide(address, other)) {
              throw config.isGiven(key)
                  ? config.invalid(key, otherKey + " already uses that port")
                  : config.invalid(otherKey, key + " already uses that port");
            }
          });
      taken.put(key, address);
    }
    if (!config.get(Settings.CLUSTER_MEMBERS).isEmpty()) {
      taken.forEach(this::requireOutsideClusterPorts);
    }
  }

  private void requireOutsideClusterPorts(String key, HostPort address) {
    int first = config.get(Settings.CLUSTER_PORT);
    for (int port = first; port < first + CLUSTER_PORTS; port++) {
      if (collide(address, new HostPort(config.clusterHost(), port))) {
        throw config.invalid(
            Settings.CLUSTER_MEMBERS.key(),
            "this node needs five ports from %d, and %s uses %d".formatted(first, key, port));
      }
    }
  }

  private static boolean collide(HostPort a, HostPort b) {
    return a.port() != 0
        && a.port() == b.port()
        && (a.host().equalsIgnoreCase(b.host()) || a.isWildcard() || b.isWildcard());
  }

  private void validateDefaultPartitions() {
    int limit = config.get(Settings.TOPICS_MAX_PARTITIONS);
    if (config.get(Settings.TOPICS_PARTITIONS) > limit) {
      throw config.invalid(
          Settings.TOPICS_PARTITIONS.key(),
          "expected at most " + Settings.TOPICS_MAX_PARTITIONS + ", which is " + limit);
    }
  }
}
