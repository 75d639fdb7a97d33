package dev.millrace.simulation.cluster;

import dev.millrace.broker.Broker;
import dev.millrace.broker.NodeServices;
import dev.millrace.model.BrokerException;
import dev.millrace.stream.SharedStreamState;
import dev.millrace.stream.SubscriptionManager;
import dev.millrace.stream.catchup.SpareWorker;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Future;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * What a web verticle has on one of a node's event loops: the real {@link Broker} and the real
 * subscriptions. Use both only within {@link #execute} and its callbacks.
 */
public record SimulatedFrontEnd(
    SimulatedLoop loop, Broker broker, SubscriptionManager subscriptions) {
  /** One for each of the node's loops. They share their tails and caches, as on a real node. */
  static List<SimulatedFrontEnd> start(SimulatedLoop loop, NodeServices services, int loops) {
    var streams =
        new SharedStreamState(
            services.config(),
            Path.of("no-views"),
            64L << 20,
            new SpareWorker(() -> 0, () -> 0),
            new SimpleMeterRegistry());
    List<SimulatedFrontEnd> frontEnds = new ArrayList<>();
    for (int number = 0; number < loops; number++) {
      var broker = new Broker(loop, "web-" + number, services.acrossNodes());
      broker.open();
      frontEnds.add(new SimulatedFrontEnd(loop, broker, new SubscriptionManager(broker, streams)));
    }
    return frontEnds;
  }

  public void execute(Runnable task) {
    loop.execute(task);
  }

  /** Whether the node's process has ended, which closes its clients' connections. */
  public boolean isClosed() {
    return loop.hasEnded();
  }

  /** Handles the result in a task of its own, since a future would swallow a broken invariant. */
  public <R> void whenDone(
      Future<R> result, Consumer<R> onSuccess, Consumer<BrokerException> onError) {
    result
        .onSuccess(value -> execute(() -> onSuccess.accept(value)))
        .onFailure(cause -> execute(() -> onError.accept(BrokerException.of(cause))));
  }

  @Override
  public String toString() {
    return "node " + broker.node();
  }
}
