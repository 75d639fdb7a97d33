package dev.millrace.pipe;

import dev.millrace.broker.Broker;
import dev.millrace.broker.NodeServices;
import dev.millrace.broker.pipe.PipeClient;
import dev.millrace.bus.Address;
import dev.millrace.bus.LoopFactory;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.MetadataView;
import dev.millrace.pipe.definition.PipeDefinition;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs this node's share of every pipe, and serves requests about pipes. */
public final class PipeVerticle extends VerticleBase {
  private final LoopFactory loops;
  private final NodeServices shared;
  private final List<PipeDefinition> fromFile;
  private final MeterRegistry registry;
  private @Nullable PipeManager pipeManager;

  public PipeVerticle(
      LoopFactory loops,
      NodeServices shared,
      List<PipeDefinition> fromFile,
      MeterRegistry registry) {
    this.registry = registry;
    this.loops = loops;
    this.shared = shared;
    this.fromFile = fromFile;
  }

  @Override
  public Future<?> start() {
    var broker = new Broker(loops.on(context), "pipe-work", shared);
    var rpc = new RpcEndpoint(broker.loop(), new Address(broker.node(), PipeClient.VERTICLE));
    MetadataView view = shared.view();
    var pipes = new PipeManager(broker, shared.config(), view, fromFile, registry);
    pipeManager = pipes;
    var reporter = new PipeReporter(broker, rpc, view, pipes);
    new PipeRequestHandler(broker, shared.config(), view, pipes, reporter).serve(rpc);
    rpc.serve(
        PipeReporter.NodeStatusRequest.class,
        unused -> Future.succeededFuture(pipes.nodeStatuses()));
    var fencedTaskRemover = new FencedTaskRemover(broker, pipes, view.current());
    view.watch(
        broker.loop(),
        () -> {
          rpc.failCallsTo(node -> !view.current().isUp(node));
          pipes.reconcile();
          fencedTaskRemover.onMetadataChange(view.current());
        });
    return Future.all(broker.open(), rpc.open()).onSuccess(unused -> pipes.reconcile());
  }

  @Override
  public Future<?> stop() {
    return pipeManager == null ? Future.succeededFuture() : pipeManager.close();
  }
}
