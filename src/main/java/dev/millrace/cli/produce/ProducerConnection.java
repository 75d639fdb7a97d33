package dev.millrace.cli.produce;

import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.ApiVersions;
import org.apache.kafka.clients.ClientUtils;
import org.apache.kafka.clients.Metadata;
import org.apache.kafka.clients.NetworkClient;
import org.apache.kafka.clients.RequestCompletionHandler;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.internals.ClusterResourceListeners;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.MetadataRequest;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;
import org.jspecify.annotations.Nullable;

/**
 * Connections to the leaders of one topic, for one thread at a time. Kafka's network layer does
 * TLS, logins, versions, timeouts and throttling, and keeps the metadata fresh.
 */
final class ProducerConnection implements AutoCloseable {
  private static final int POLL_MS = 50;
  private static final int METADATA_MAX_AGE_MS = 300_000;

  private final Metrics metrics = new Metrics();
  private final Metadata metadata;
  private final NetworkClient client;
  private final int requestTimeoutMs;

  ProducerConnection(Map<String, Object> settings, String topic) {
    // The default of 128 KiB would keep the system from sizing it for the link.
    settings.put("send.buffer.bytes", -1);
    var config = new AdminClientConfig(settings);
    var log = new LogContext();
    List<String> servers = config.getList("bootstrap.servers");
    requestTimeoutMs = config.getInt("request.timeout.ms");
    metadata =
        new Metadata(POLL_MS, 1000, METADATA_MAX_AGE_MS, log, new ClusterResourceListeners()) {
          @Override
          protected MetadataRequest.Builder newMetadataRequestBuilder() {
            return new MetadataRequest.Builder(List.of(topic), false);
          }
        };
    ClientUtils.maybeBootstrapMetadataSynchronously(config, servers, metadata);
    client =
        ClientUtils.createNetworkClient(
            config,
            servers,
            metrics,
            "millrace",
            log,
            new ApiVersions(),
            Time.SYSTEM,
            BatchQueue.MAX_IN_FLIGHT,
            metadata,
            null,
            null);
  }

  int requestTimeoutMs() {
    return requestTimeoutMs;
  }

  /** Any thread may call this. */
  Cluster cluster() {
    return metadata.fetch();
  }

  void refreshMetadata() {
    metadata.requestUpdate(false);
  }

  /** Whether the node takes a request now. If not, it is connected to. */
  boolean isReady(Node node) {
    return client.ready(node, Time.SYSTEM.milliseconds());
  }

  boolean isDown(Node node) {
    return client.connectionFailed(node);
  }

  @Nullable Node anyReadyNode() {
    Node node = client.leastLoadedNode(Time.SYSTEM.milliseconds()).node();
    return node != null && isReady(node) ? node : null;
  }

  void send(Node node, AbstractRequest.Builder<?> request, RequestCompletionHandler onResponse) {
    long nowMs = Time.SYSTEM.milliseconds();
    client.send(
        client.newClientRequest(
            node.idString(), request, nowMs, true, requestTimeoutMs, onResponse),
        nowMs);
  }

  /** Waits a moment for the sockets, and calls the handlers. Throws what no retry can mend. */
  void poll() {
    client.poll(POLL_MS, Time.SYSTEM.milliseconds());
    metadata.maybeThrowAnyException();
  }

  /** Ends a poll. Any thread may call this. */
  void wakeup() {
    client.wakeup();
  }

  @Override
  public void close() {
    client.close();
    metrics.close();
  }
}
