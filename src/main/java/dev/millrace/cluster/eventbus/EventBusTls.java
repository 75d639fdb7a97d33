package dev.millrace.cluster.eventbus;

import dev.millrace.tls.ClusterTls;
import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import io.vertx.core.eventbus.EventBus;
import io.vertx.core.eventbus.EventBusOptions;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.net.ClientSSLOptions;
import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.net.ServerSSLOptions;
import io.vertx.core.net.TrustOptions;
import io.vertx.core.net.impl.tcp.NetClientImpl;
import java.lang.reflect.Field;

/**
 * Mutual TLS on the clustered bus. Vert.x passes the bus's options on as JSON, which can hold PEM
 * but not managers that follow files, and offers no way to renew them. So the bus starts with PEM,
 * and its server and client are then reached by reflection and given the managers.
 */
final class EventBusTls {
  private EventBusTls() {}

  /** Until {@link #useReloadingManagers}, the bus trusts only this node's own certificate. */
  static void require(EventBusOptions options, ClusterTls tls) {
    options
        .setSsl(true)
        .setTrustAll(false)
        .setClientAuth(ClientAuth.REQUIRED)
        .setKeyCertOptions(tls.initialPem())
        .setTrustOptions(new PemTrustOptions().addCertValue(tls.initialPem().getCertValue()));
  }

  /** Blocks briefly. */
  static void useReloadingManagers(EventBus bus, ClusterTls tls) {
    KeyCertOptions keys = KeyCertOptions.wrap(tls.keys());
    TrustOptions trust = TrustOptions.wrap(tls.trust());
    var server = new ServerSSLOptions().setClientAuth(ClientAuth.REQUIRED);
    server.setKeyCertOptions(keys).setTrustOptions(trust);
    privateField(bus, "server", NetServer.class).updateSSLOptions(server, true).await();
    var client = new ClientSSLOptions().setHostnameVerificationAlgorithm("");
    client.setKeyCertOptions(keys).setTrustOptions(trust);
    privateField(bus, "client", NetClient.class).updateSSLOptions(client, true).await();
  }

  /**
   * Closes the outgoing connections whose TLS was ended because an authority was removed. If both
   * ends do that at once, neither hears of it, and Vert.x would wait for its ping to time out.
   */
  static void closeEndedConnections(EventBus bus) {
    var client = (NetClientImpl) privateField(bus, "client", NetClient.class);
    // The group's own close would also close every later connection.
    for (Channel channel : client.channelGroup) {
      SslHandler tls = channel.pipeline().get(SslHandler.class);
      if (tls != null && tls.engine().isInboundDone()) {
        var unused = channel.close();
      }
    }
  }

  private static <T> T privateField(EventBus bus, String name, Class<T> type) {
    try {
      Field field = bus.getClass().getDeclaredField(name);
      field.setAccessible(true);
      return type.cast(field.get(bus));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This Vert.x has no " + name + " in its clustered bus", e);
    }
  }
}
