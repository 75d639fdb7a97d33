package dev.millrace.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Loopback ports in a row, below those that the system gives to outgoing connections. */
public final class Ports {
  private static final int SPAN = 8_000;

  /** Maven runs tests in two JVMs at once, and each has a span of its own. */
  private static final int FIRST = 12_000 + Integer.getInteger("millrace.fork", 0) % 2 * SPAN;

  private static final AtomicInteger NEXT =
      new AtomicInteger((int) (ProcessHandle.current().pid() % 20) * 400);

  private Ports() {}

  /** The first of {@code count} ports that are free now. */
  public static int freeBlock(int count) {
    for (int tried = 0; tried < SPAN; tried += count) {
      int first = FIRST + NEXT.getAndAdd(count) % SPAN;
      if (IntStream.range(first, first + count).allMatch(Ports::isFree)) {
        return first;
      }
    }
    throw new IllegalStateException("No " + count + " ports in a row are free");
  }

  private static boolean isFree(int port) {
    try (var socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException taken) {
      return false;
    }
  }
}
