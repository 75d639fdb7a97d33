package dev.millrace.cli.demo;

import dev.millrace.cli.common.Failure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Hands out loopback ports that are free now, each once. */
final class FreePorts {
  private static final int MAX_PORT = 0xffff;

  private final Set<Integer> given = new HashSet<>();

  /** The first of {@code count} in a row, at or soon after the one that is wished for. */
  int take(int wished, int count) {
    for (int first = wished; first + count - 1 <= MAX_PORT; first++) {
      List<Integer> ports = IntStream.range(first, first + count).boxed().toList();
      if (ports.stream().allMatch(port -> !given.contains(port) && isFree(port))) {
        given.addAll(ports);
        return first;
      }
    }
    throw new Failure("No port from " + wished + " on is free");
  }

  private static boolean isFree(int port) {
    try (var probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return probe.isBound();
    } catch (IOException taken) {
      return false;
    }
  }
}
