package dev.millrace.web.common;

import dev.millrace.broker.Broker;
import dev.millrace.broker.quota.ByteRateQuota;
import dev.millrace.broker.quota.ClientThrottle;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.model.Principal;
import dev.millrace.stream.SubscriptionManager;
import io.vertx.core.Future;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The broker, subscriptions and limits that one loop's WebSockets and routes use. */
public record WebBackend(Broker broker, SubscriptionManager subscriptions, WebLimits limits) {
  public static String verticleName(int number) {
    return "web-" + number;
  }

  private static final int MAX_BYTES_PARSED_ON_LOOP = 16 << 10;

  public Loop loop() {
    return broker.loop();
  }

  /** Fails if the topic does not exist. Reading never creates one. */
  public Future<Topic> topic(Principal principal, String name) {
    return broker.topics().require(principal, name);
  }

  /**
   * The key's newest record as JSON, if the principal is shown one. It waits out the read quota.
   */
  public Future<Optional<byte[]>> lookUp(
      Principal principal, Topic topic, @Nullable String filter, boolean raw, byte[] key) {
    ByteRateQuota quota = broker.quotas().reads();
    return ClientThrottle.waitOut(principal, quota, loop())
        .compose(unused -> subscriptions.selection(principal, topic, filter, raw))
        .compose(selection -> subscriptions.lookup(principal, topic, selection, key))
        .map(found -> found.map(record -> record.json(raw)))
        .onSuccess(found -> found.ifPresent(json -> quota.record(principal, json.length, loop())));
  }

  /** Parses a small input on the loop, and a large one on a worker. */
  public <T> Future<T> parse(int bytes, Supplier<T> parser) {
    return bytes <= MAX_BYTES_PARSED_ON_LOOP
        ? Future.succeededFuture().map(unused -> parser.get())
        : loop().computeWorkers().run(parser::get);
  }
}
