package dev.millrace.web.common;

import dev.millrace.broker.Broker;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.model.Principal;
import dev.millrace.stream.SubscriptionManager;
import io.vertx.core.Future;
import java.util.function.Supplier;

/** The broker, subscriptions and limits that one loop's WebSockets and routes use. */
public record WebBackend(Broker broker, SubscriptionManager subscriptions, WebLimits limits) {
  private static final int MAX_BYTES_PARSED_ON_LOOP = 16 << 10;

  public Loop loop() {
    return broker.loop();
  }

  /** Fails if the topic does not exist. Reading never creates one. */
  public Future<Topic> topic(Principal principal, String name) {
    return broker.topics().require(principal, name);
  }

  /** Parses a small input on the loop, and a large one on a worker. */
  public <T> Future<T> parse(int bytes, Supplier<T> parser) {
    return bytes <= MAX_BYTES_PARSED_ON_LOOP
        ? Future.succeededFuture().map(unused -> parser.get())
        : loop().computeWorkers().run(parser::get);
  }
}
