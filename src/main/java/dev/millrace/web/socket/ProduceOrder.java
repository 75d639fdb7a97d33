package dev.millrace.web.socket;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Remembers a socket's last produce request to each topic, so that the next may ask to be stored
 * only after it. A client can then send many without waiting, and retry any of them in order.
 */
final class ProduceOrder {
  /** Forgetting a topic only costs a retry. */
  private static final int MAX_TOPICS = 256;

  private record Last(@Nullable String id, Future<Boolean> wasStored) {}

  private final Map<String, Last> lastByTopic = new LinkedHashMap<>(2);

  void add(String topic, @Nullable String id, Future<?> stored) {
    lastByTopic.remove(topic);
    lastByTopic.put(topic, new Last(id, stored.map(true).otherwise(false)));
    if (lastByTopic.size() > MAX_TOPICS) {
      lastByTopic.remove(lastByTopic.keySet().iterator().next());
    }
  }

  /** Succeeds once the request with this id is stored, and otherwise fails as retriable. */
  Future<Void> awaitStored(String topic, @Nullable String id) {
    if (id == null) {
      return Future.succeededFuture();
    }
    Last last = lastByTopic.get(topic);
    return (last != null && id.equals(last.id()) ? last.wasStored() : Future.succeededFuture(false))
        .compose(
            wasStored ->
                wasStored
                    ? Future.succeededFuture()
                    : Future.failedFuture(
                        new BrokerException(
                            ErrorCode.REQUEST_TIMED_OUT,
                            "The request that \"after\" names failed, or was not this topic's last")));
  }
}
