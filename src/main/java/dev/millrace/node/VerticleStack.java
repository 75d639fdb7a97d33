package dev.millrace.node;

import dev.millrace.model.BrokerException;
import dev.millrace.model.StartupException;
import io.vertx.core.Deployable;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts verticles layer by layer, and stops them in reverse. Every method blocks. */
final class VerticleStack {
  private static final Logger LOG = LoggerFactory.getLogger(VerticleStack.class);

  private final Vertx vertx;
  private final Deque<List<String>> layers = new ArrayDeque<>();

  VerticleStack(Vertx vertx) {
    this.vertx = vertx;
  }

  /**
   * Vert.x assigns event loops round-robin, so a layer with one verticle for each loop covers them
   * all.
   */
  void deploy(List<? extends Deployable> layer) {
    List<Future<String>> started = layer.stream().map(vertx::deployVerticle).toList();
    Future.join(started).otherwiseEmpty().await();
    layers.push(started.stream().filter(Future::succeeded).map(Future::result).toList());
    for (Future<String> verticle : started) {
      if (verticle.cause() instanceof BrokerException failure) {
        throw new StartupException(failure.getMessage(), failure);
      }
      verticle.await();
    }
  }

  void undeployAll() {
    while (!layers.isEmpty()) {
      Future.join(layers.pop().stream().map(vertx::undeploy).toList())
          .onFailure(cause -> LOG.error("A verticle did not stop cleanly", cause))
          .otherwiseEmpty()
          .await();
    }
  }
}
