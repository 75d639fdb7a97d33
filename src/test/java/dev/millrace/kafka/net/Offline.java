package dev.millrace.kafka.net;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.millrace.fuzz.Oracles;
import io.netty.buffer.Unpooled;
import java.util.Set;
import java.util.function.Function;

/** The parts of a connection that read requests, without a socket. */
public final class Offline {
  /** Ours, Netty's for a read past the end or a negative length, and the generated readers'. */
  private static final Set<Class<?>> MALFORMED =
      Set.of(
          BadFrame.class,
          IndexOutOfBoundsException.class,
          IllegalArgumentException.class,
          RuntimeException.class);

  private Offline() {}

  public static Client client(boolean mustLogIn) {
    return new Client("127.0.0.1", "default", null, null, null, true, new Identity(mustLogIn));
  }

  /** What the reader makes of a request's body, or null if that would end the connection. */
  public static <T> T read(byte[] body, boolean isFlexible, Function<Input, T> reader) {
    return unlessMalformed(
        body,
        bytes -> {
          var in = new Input(Unpooled.wrappedBuffer(bytes));
          in.setFlexible(isFlexible);
          return reader.apply(in);
        });
  }

  static <T> T unlessMalformed(byte[] request, Function<byte[], T> reader) {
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
