package dev.millrace.kafka.net;

import dev.millrace.broker.Broker;
import dev.millrace.broker.quota.ByteRateQuota;
import dev.millrace.broker.quota.ClientThrottle;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.config.ListenerConfig;
import dev.millrace.config.Settings;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.AuthenticationState;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.model.BrokerException;
import dev.millrace.model.Principal;
import dev.millrace.net.ConnectionPolicy;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Context;
import io.vertx.core.net.NetSocket;
import java.net.InetSocketAddress;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** All the connections of one event loop, and what they share. */
public final class KafkaConnections {
  private static final long SWEEP_MS = 1000;

  /** Direct memory is as large as the heap by default. Requests get an eighth of it, up to this. */
  private static final long MAX_REQUEST_MEMORY_BYTES = 256 << 20;

  /** By default, clients send up to about half of this. */
  private static final int ALWAYS_ALLOWED_FRAME_BYTES = 2 << 20;

  private final Context context;
  private final Broker broker;
  private final ApiTable apis;
  private final ConnectionPolicy connectionPolicy;
  private final int maxFrameBytes;
  private final long idleTimeoutMs;
  private final long loginTimeoutMs;
  private final RequestMemory memory;
  private final ProduceAdmission produceAdmission;
  private final Counter requests;
  private final RequestLatencies latencies;
  private final Set<KafkaConnection> open = new HashSet<>();
  private List<KafkaConnection> atTurnEnd = new ArrayList<>();
  private long coarseNowMs;
  private int uncountedRequests;
  private boolean stopping;

  public KafkaConnections(
      Context context,
      Broker broker,
      ApiTable apis,
      Config config,
      ConnectionPolicy connectionPolicy,
      MeterRegistry meters,
      RequestLatencies latencies) {
    this.connectionPolicy = connectionPolicy;
    this.context = context;
    this.broker = broker;
    this.apis = apis;
    this.latencies = latencies;
    int loops = config.get(Settings.EVENT_LOOPS);
    long shareBytes = Runtime.getRuntime().maxMemory() / 8 / loops;
    maxFrameBytes =
        (int)
            Math.min(
                config.get(Settings.TCP_MAX_REQUEST_BYTES),
                Math.max(shareBytes, ALWAYS_ALLOWED_FRAME_BYTES));
    idleTimeoutMs = config.get(Settings.TCP_IDLE_TIMEOUT_MS);
    loginTimeoutMs = config.get(Settings.AUTH_TIMEOUT_MS);
    long limitBytes = Math.min(MAX_REQUEST_MEMORY_BYTES / loops, shareBytes);
    memory = new RequestMemory(limitBytes);
    produceAdmission = new ProduceAdmission(limitBytes);
    requests =
        Counter.builder("millrace.tcp.requests").description("Kafka requests").register(meters);
    coarseNowMs = broker.loop().monotonicMs();
    broker.loop().every(SWEEP_MS, this::sweep);
    if (broker.authorizer().isEnabled()) {
      broker.topics().onChange(this::closeEndedLogins);
    }
  }

  public void accept(NetSocket accepted, ListenerConfig listener) {
    var socket =
        new RawSocket(context, accepted, connectionPolicy.tls().forClients(listener.tls()));
    if (!socket.isAdmittedBy(connectionPolicy.limit())) {
      return;
    }
    String host = socket.remoteAddress().getAddress().getHostAddress();
    HostPort advertised = advertised(listener, socket.localAddress());
    var connection =
        new KafkaConnection(
            socket,
            new ClientSession(
                host,
                listener.name(),
                advertised,
                broker.newBatchProducer(),
                memory::isShort,
                listener.tls(),
                new AuthenticationState(
                    broker.authorizer().isEnabled(), host, broker.audit(), broker.loop())),
            this);
    open.add(connection);
    socket.listen(connection);
  }

  public void stop() {
    stopping = true;
    List.copyOf(open).forEach(connection -> connection.disconnect(null));
  }

  ApiTable apis() {
    return apis;
  }

  RequestMemory memory() {
    return memory;
  }

  ProduceAdmission produceAdmission() {
    return produceAdmission;
  }

  RequestLatencies latencies() {
    return latencies;
  }

  long loginTimeoutMs() {
    return loginTimeoutMs;
  }

  int maxFrameBytes() {
    return maxFrameBytes;
  }

  /** Up to a second behind, and cheap to read. */
  long coarseNowMs() {
    return coarseNowMs;
  }

  /** The byte rate quota that a request counts against, if any. */
  @Nullable ByteRateQuota quotaOf(ByteBuf frame) {
    if (InFlightRequest.isProduce(frame)) {
      return broker.quotas().writes();
    }
    return InFlightRequest.isRead(frame) ? broker.quotas().reads() : null;
  }

  ClientThrottle newThrottle(Runnable onUnthrottled) {
    return new ClientThrottle(broker.loop(), onUnthrottled);
  }

  boolean isStopping() {
    return stopping;
  }

  /** For meters, which may read a slightly stale number from another thread. */
  public int count() {
    return open.size();
  }

  void countRequest() {
    uncountedRequests++;
  }

  void remove(KafkaConnection connection) {
    open.remove(connection);
  }

  void atTurnEnd(KafkaConnection connection) {
    if (atTurnEnd.isEmpty()) {
      broker.loop().execute(this::endTurn);
    }
    atTurnEnd.add(connection);
  }

  private void endTurn() {
    List<KafkaConnection> due = atTurnEnd;
    atTurnEnd = new ArrayList<>();
    due.forEach(KafkaConnection::onTurnEnd);
    requests.increment(uncountedRequests);
    uncountedRequests = 0;
  }

  private void closeEndedLogins() {
    for (KafkaConnection connection : List.copyOf(open)) {
      connection.closeIfLoginHasEnded();
    }
  }

  /** Why the client's login no longer counts, or null if it does or there is none. */
  @Nullable String whyLoginHasEnded(ClientSession client) {
    Principal principal = client.principal();
    if (!principal.isAnonymous() && !broker.authorizer().isAuthenticated(principal)) {
      return "its user was removed, or its token revoked";
    }
    return client.authentication().hasExpired(loginTimeoutMs)
        ? "its token or certificate has expired"
        : null;
  }

  void logInByCertificate(ClientSession client, List<X509Certificate> chain) {
    try {
      client
          .authentication()
          .acceptCertificate(
              broker.certificates().authenticate(chain, client.host(), broker.loop().nowMs()));
    } catch (BrokerException recorded) {
      // The client may still log in by SASL.
    }
  }

  private void sweep() {
    coarseNowMs = broker.loop().monotonicMs();
    if (broker.authorizer().isEnabled()) {
      closeEndedLogins();
    }
    // The clock was up to one sweep behind when a connection was last active.
    long nowMs = coarseNowMs - SWEEP_MS;
    List.copyOf(open).forEach(connection -> connection.closeIfStalled(nowMs, idleTimeoutMs));
  }

  /** A wildcard listener advertises the interface that this client has reached. */
  private static HostPort advertised(ListenerConfig listener, InetSocketAddress local) {
    HostPort given = listener.advertised();
    if (given != null) {
      return given;
    }
    var bound = new HostPort(listener.host(), local.getPort());
    return bound.isWildcard()
        ? new HostPort(local.getAddress().getHostAddress(), local.getPort())
        : bound;
  }
}
