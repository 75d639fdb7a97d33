package dev.millrace.kafka.protocol;

import dev.millrace.broker.rpc.Futures;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The parts of one response, such as its topics. Each succeeds or fails alone, and fills in its own
 * result.
 */
public final class ResponseParts {
  private final List<Future<?>> parts = new ArrayList<>();

  /**
   * The keys that a request names more than once. Kafka rejects those parts rather than pick one.
   */
  public static <K> Set<K> duplicates(Stream<K> keys) {
    Set<K> seen = new HashSet<>();
    return keys.filter(key -> !seen.add(key)).collect(Collectors.toSet());
  }

  /** Fails a part whose topic is one of the {@link #duplicates}. */
  public static void requireUniqueTopic(boolean isDuplicate) {
    if (isDuplicate) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "The request names this topic more than once");
    }
  }

  /** The action may throw, which counts as its failure. */
  public <T> void add(Supplier<Future<T>> action, Handler<AsyncResult<T>> fillIn) {
    parts.add(Futures.attempt(action).andThen(fillIn));
  }

  /** The response, once every part has been filled in. */
  public <R> Future<R> whenComplete(R response) {
    return Future.join(parts).transform(unused -> Future.succeededFuture(response));
  }
}
