package dev.millrace.cli.demo;

import dev.millrace.cli.common.CommandException;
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

  private final Set<Integer> taken = new HashSet<>();

  /** The first of {@code count} consecutive free ports, at or after the preferred one. */
  int take(int preferred, int count) {
    for (int first = preferred; first + count - 1 <= MAX_PORT; first++) {
      List<Integer> ports = IntStream.range(first, first + count).boxed().toList();
      if (ports.stream().allMatch(port -> !taken.contains(port) && isFree(port))) {
        taken.addAll(ports);
        return first;
      }
    }
    throw new CommandException("No port from " + preferred + " on is free");
  }

  private static boolean isFree(int port) {
    try (var probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return probe.isBound();
    } catch (IOException taken) {
      return false;
    }
  }
}
