package dev.millrace.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.metadata.Topic;
import dev.millrace.model.Principal;
import dev.millrace.partition.KeyedWrite;
import dev.millrace.record.Header;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The hashes behind an idempotency key. They are stored in logs, so they must never change. */
final class Digests {
  private final MessageDigest digest;

  private Digests() {
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every Java has SHA-256", e);
    }
  }

  static long producerId(Principal who, Topic topic, String idempotencyKey) {
    return KeyedWrite.producerId(
        new Digests().text(who.name()).text(topic.id()).text(idempotencyKey).finish());
  }

  static short fingerprint(List<Draft> drafts) {
    var digests = new Digests();
    for (Draft draft : drafts) {
      digests
          .text(draft.partition())
          .text(draft.timestamp())
          .bytes(draft.key())
          .bytes(draft.value());
      digests.text(draft.headers().size());
      for (Header header : draft.headers()) {
        digests.text(header.name()).bytes(header.value());
      }
    }
    return (short) (digests.finish() & Short.MAX_VALUE);
  }

  private Digests text(@Nullable Object value) {
    return bytes(value == null ? null : value.toString().getBytes(UTF_8));
  }

  private Digests bytes(byte @Nullable [] value) {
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
