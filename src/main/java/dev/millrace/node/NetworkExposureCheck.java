package dev.millrace.node;

import dev.millrace.config.Config;
import dev.millrace.config.RegistryLogin;
import dev.millrace.config.Settings;
import dev.millrace.model.StartupException;
import dev.millrace.security.TokenAuthenticator;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;

/**
 * Refuses a config that opens a port to the network without authentication, unless it says so
 * explicitly.
 */
final class NetworkExposureCheck {
  private NetworkExposureCheck() {}

  /** It may look names up and read files, and so block. */
  static void check(Config config) {
    var unusedPassword = config.adminPassword();
    var unusedRegistry = RegistryLogin.of(config);
    var unusedTokens = new TokenAuthenticator(config);
    boolean authenticatesNodes =
        config.clusterSecret().isPresent() || config.get(Settings.CLUSTER_TLS_CA).isPresent();
    if (config.get(Settings.AUTH_ALLOW_ANONYMOUS_NETWORK)) {
      return;
    }
    if (!config.get(Settings.AUTH_REQUIRED)) {
      String remedy = "Set " + Settings.AUTH_REQUIRED + " to true";
      config.tcpListeners().forEach(each -> requireLoopback("The Kafka port", each.host(), remedy));
      requireLoopback("The HTTP port", config.httpHost(), remedy);
    }
    if (!authenticatesNodes && !config.get(Settings.CLUSTER_MEMBERS).isEmpty()) {
      requireLoopback(
          "The cluster's ports",
          config.clusterHost(),
          "Give every node the same cluster.secret, such as from `openssl rand -hex 32`, or set cluster.tls");
    }
  }

  private static void requireLoopback(String what, String host, String remedy) {
    try {
      if (!Arrays.stream(InetAddress.getAllByName(host)).allMatch(InetAddress::isLoopbackAddress)) {
        throw new StartupException(
            "%s would be open at %s to anyone who can reach it. %s, or %s if that is what you want"
                .formatted(what, host, remedy, Settings.AUTH_ALLOW_ANONYMOUS_NETWORK));
      }
    } catch (UnknownHostException e) {
      throw new StartupException(
          "Cannot listen on " + host + ": the name is unknown; check host", e);
    }
  }
}
