package dev.millrace.broker.produce;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.metadata.Topic;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.IdempotencyKeyWrite;
import dev.millrace.record.Header;
import dev.millrace.record.ProduceRecord;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The hashes behind an idempotency key. They are stored in logs, so they must never change. */
final class IdempotencyHash {
  private final MessageDigest digest;

  private IdempotencyHash() {
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every Java has SHA-256", e);
    }
  }

  static long producerId(Principal principal, Topic topic, String idempotencyKey) {
    return IdempotencyKeyWrite.producerId(
        new IdempotencyHash()
            .text(principal.name())
            .text(topic.id())
            .text(idempotencyKey)
            .finish());
  }

  static RequestFingerprint fingerprint(List<ProduceRecord> records) {
    var hash = new IdempotencyHash();
    for (ProduceRecord record : records) {
      hash.text(record.partition())
          .text(record.timestamp())
          .bytes(record.key())
          .bytes(record.value());
      hash.text(record.headers().size());
      for (Header header : record.headers()) {
        hash.text(header.name()).bytes(header.value());
      }
    }
    return new RequestFingerprint(hash.finish());
  }

  private IdempotencyHash text(@Nullable Object value) {
    return bytes(value == null ? null : value.toString().getBytes(UTF_8));
  }

  private IdempotencyHash bytes(byte @Nullable [] value) {
    digest.update(
        ByteBuffer.allocate(Integer.BYTES).putInt(value == null ? -1 : value.length).flip());
    if (value != null) {
      digest.update(value);
    }
    return this;
  }

  private long finish() {
    return ByteBuffer.wrap(digest.digest()).getLong();
  }
}
