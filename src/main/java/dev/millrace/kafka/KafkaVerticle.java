package dev.millrace.kafka;

import dev.millrace.broker.Broker;
import dev.millrace.broker.NodeServices;
import dev.millrace.bus.LoopFactory;
import dev.millrace.config.HostPort;
import dev.millrace.config.ListenerConfig;
import dev.millrace.kafka.admin.AdminApis;
import dev.millrace.kafka.group.GroupApis;
import dev.millrace.kafka.net.KafkaConnections;
import dev.millrace.kafka.net.RequestLatencies;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.quota.QuotaApis;
import dev.millrace.kafka.records.RecordApis;
import dev.millrace.kafka.report.ReportApis;
import dev.millrace.kafka.schema.SchemaApis;
import dev.millrace.kafka.security.SecurityApis;
import dev.millrace.kafka.transaction.TransactionApis;
import dev.millrace.kafka.view.ViewApis;
import dev.millrace.net.ConnectionPolicy;
import dev.millrace.net.PortBinder;
import dev.millrace.stream.SharedStreamState;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.NetServerOptions;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.protocol.types.Type;

/** Serves one event loop's share of the connections to every TCP listener. */
public final class KafkaVerticle extends VerticleBase {
  private static final int ACCEPT_BACKLOG = 4096;

  static {
    // Messages' classes are initialized on first use, on any loop. Two threads that come to Type
    // and to one of its subclasses at once can deadlock.
    var unused = Type.INT8;
  }

  private final String name;
  private final LoopFactory loops;
  private final NodeServices shared;
  private final SharedStreamState streams;
  private final ConnectionPolicy connectionPolicy;
  private final MeterRegistry meters;
  private final RequestLatencies latencies;
  private final List<HostPort> addresses = new ArrayList<>();

  @SuppressWarnings("NullAway.Init") // Needs the context, which comes with start().
  private KafkaConnections connections;

  public KafkaVerticle(
      int number,
      LoopFactory loops,
      NodeServices shared,
      SharedStreamState streams,
      ConnectionPolicy connectionPolicy,
      MeterRegistry meters,
      RequestLatencies latencies) {
    this.connectionPolicy = connectionPolicy;
    this.name = "kafka-" + number;
    this.loops = loops;
    this.shared = shared;
    this.streams = streams;
    this.meters = meters;
    this.latencies = latencies;
  }

  /** Where the listeners are bound, in their order, once started. */
  public List<HostPort> addresses() {
    return List.copyOf(addresses);
  }

  @Override
  public Future<?> start() {
    var broker = new Broker(loops.on(context), name, shared);
    var apis = new ApiTable();
    AdminApis.addTo(apis, broker, shared.config());
    RecordApis.addTo(apis, broker);
    GroupApis.addTo(apis, broker);
    SecurityApis.addTo(apis, broker, shared);
    QuotaApis.addTo(apis, broker);
    TransactionApis.addTo(apis, broker);
    ViewApis.addTo(
        apis, () -> new Broker(broker.loop(), name + "-views", shared.acrossNodes()), streams);
    ReportApis.addTo(
        apis, () -> new Broker(broker.loop(), name + "-reports", shared.acrossNodes()));
    SchemaApis.addTo(
        apis, () -> new Broker(broker.loop(), name + "-schemas", shared.acrossNodes()));
    connections =
        new KafkaConnections(
            context, broker, apis, shared.config(), connectionPolicy, meters, latencies);
    Gauge.builder("millrace.tcp.connections", connections::count)
        .description("Open connections of Kafka clients")
        .tag("verticle", name)
        .register(meters);
    Future<?> started = broker.open();
    for (ListenerConfig listener : shared.config().tcpListeners()) {
      started = started.compose(unused -> listen(listener));
    }
    return started;
  }

  @Override
  public Future<?> stop() {
    connections.stop();
    return Future.succeededFuture();
  }

  private Future<?> listen(ListenerConfig listener) {
    var options =
        new NetServerOptions()
            .setTcpNoDelay(true)
            .setTcpKeepAlive(true)
            .setAcceptBacklog(ACCEPT_BACKLOG);
    NetServer server =
        vertx
            .createNetServer(options)
            .connectHandler(socket -> connections.accept(socket, listener));
    var wanted = new HostPort(listener.host(), listener.port());
    return PortBinder.bind(wanted, addresses.size() + 1, listener.key("port"), server::listen)
        .andThen(bound -> addresses.add(new HostPort(listener.host(), server.actualPort())));
  }
}
