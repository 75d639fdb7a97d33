package dev.millrace.web.socket;

import dev.millrace.broker.Draft;
import dev.millrace.config.Secret;
import dev.millrace.stream.From;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a client's message asks for. */
sealed interface Command {
  record Hello() implements Command {}

  record Ping() implements Command {}

  record Auth(Secret token) implements Command {}

  record Subscribe(
      String topic,
      From from,
      @Nullable String filter,
      @Nullable String group,
      @Nullable String name,
      long credit,
      boolean raw)
      implements Command {}

  record Credit(long records) implements Command {}

  record Commit(Map<Integer, Long> offsets) implements Command {}

  record Release(Map<Integer, Long> offsets) implements Command {}

  record Unsubscribe() implements Command {}

  record Produce(String topic, List<Draft> records, @Nullable String idempotencyKey)
      implements Command {}

  /** A message that is wrong. */
  record Mistake(RuntimeException why, boolean wasSubscribe) implements Command {}
}
