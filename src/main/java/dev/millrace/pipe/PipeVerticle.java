package dev.millrace.pipe;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Pipes;
import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.metadata.MetadataView;
import dev.millrace.pipe.define.Definition;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs this node's share of every pipe, and answers for all of them. */
public final class PipeVerticle extends VerticleBase {
  private final Broker.Shared shared;
  private final List<Definition> fromFile;
  private final MeterRegistry registry;
  private @Nullable Roster roster;

  public PipeVerticle(Broker.Shared shared, List<Definition> fromFile, MeterRegistry registry) {
    this.registry = registry;
    this.shared = shared;
    this.fromFile = fromFile;
  }

  @Override
  public Future<?> start() {
    var broker = new Broker(context, "pipe-work", shared);
    var courier = new Courier(broker.loop(), new Address(broker.node(), Pipes.VERTICLE));
    MetadataView view = shared.view();
    var pipes = new Roster(broker, shared.config(), view, fromFile, registry);
    roster = pipes;
    var reports = new Reports(broker, courier, view, pipes);
    new Desk(broker, shared.config(), view, pipes, reports).serve(courier);
    courier.serve(Reports.AskNode.class, unused -> Future.succeededFuture(pipes.standings()));
    var departures = new Departures(broker, pipes, view.current());
    view.watch(
        broker.loop(),
        () -> {
          courier.giveUpOn(node -> !view.current().isUp(node));
          pipes.review();
          departures.review(view.current());
        });
    return Future.all(broker.open(), courier.open()).onSuccess(unused -> pipes.review());
  }

  @Override
  public Future<?> stop() {
    return roster == null ? Future.succeededFuture() : roster.close();
  }
}
