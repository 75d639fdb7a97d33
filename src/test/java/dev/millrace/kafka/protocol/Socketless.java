package dev.millrace.kafka.protocol;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.millrace.audit.AuditTrail;
import dev.millrace.config.Config;
import dev.millrace.fuzz.Oracles;
import io.netty.buffer.Unpooled;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** The parts of a connection that read requests, without a socket. */
public final class Socketless {
  /** Ours, Netty's for a read past the end or a negative length, and the generated readers'. */
  private static final Set<Class<?>> MALFORMED =
      Set.of(
          FatalRequestException.class,
          IndexOutOfBoundsException.class,
          IllegalArgumentException.class,
          RuntimeException.class);

  private static final AuditTrail NO_AUDIT =
      new AuditTrail(Config.of(Map.of("audit.enabled", "false")));

  private Socketless() {}

  public static ClientSession client(boolean mustLogIn) {
    return new ClientSession(
        "127.0.0.1",
        "default",
        null,
        null,
        null,
        true,
        new AuthenticationState(mustLogIn, "127.0.0.1", NO_AUDIT, null));
  }

  /** What the reader makes of a request's body, or null if that would end the connection. */
  public static <T> T read(byte[] body, boolean isFlexible, Function<RequestReader, T> reader) {
    return unlessMalformed(
        body,
        bytes -> {
          var in = new RequestReader(Unpooled.wrappedBuffer(bytes));
          in.setFlexible(isFlexible);
          return reader.apply(in);
        });
  }

  public static <T> T unlessMalformed(byte[] request, Function<byte[], T> reader) {
    return Oracles.allocatingAtMost(
        50_000 + 256L * request.length,
        () -> {
          try {
            return reader.apply(request);
          } catch (RuntimeException e) {
            assertTrue(MALFORMED.contains(e.getClass()), e::toString);
            return null;
          }
        });
  }
}
