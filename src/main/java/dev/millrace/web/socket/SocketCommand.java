package dev.millrace.web.socket;

import dev.millrace.config.Secret;
import dev.millrace.record.ProduceRecord;
import dev.millrace.stream.seek.StartPosition;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The operation in a client's WebSocket message. */
sealed interface SocketCommand {
  record Hello() implements SocketCommand {}

  record Ping() implements SocketCommand {}

  record Auth(Secret token) implements SocketCommand {}

  record Subscribe(
      String topic,
      StartPosition from,
      @Nullable String filter,
      @Nullable String group,
      @Nullable String name,
      int rebalanceTimeoutMs,
      long credit,
      boolean raw)
      implements SocketCommand {}

  @SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
  record Get(String topic, byte[] key, @Nullable String filter, boolean raw)
      implements SocketCommand {}

  record Credit(long records) implements SocketCommand {}

  record Commit(Map<Integer, Long> offsets) implements SocketCommand {}

  record Release(Map<Integer, Long> offsets) implements SocketCommand {}

  record Unsubscribe() implements SocketCommand {}

  record Produce(
      String topic,
      List<ProduceRecord> records,
      @Nullable String idempotencyKey,
      @Nullable String after,
      boolean validateOnly)
      implements SocketCommand {}

  /** A message that could not be parsed. */
  record Invalid(RuntimeException cause, boolean wasSubscribe) implements SocketCommand {}
}
