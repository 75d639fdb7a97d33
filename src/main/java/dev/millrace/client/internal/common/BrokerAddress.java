package dev.millrace.client.internal.common;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A broker's TCP port. */
public record BrokerAddress(String host, int port) {
  private static final int DEFAULT_PORT = 9092;
  private static final Pattern FORM =
      Pattern.compile("(?:([\\w.-]+)|\\[([\\w:.%]+)])(?::(\\d{1,5}))?");

  /** Reads {@code HOST[:PORT],...}, or throws an {@link IllegalArgumentException}. */
  public static List<BrokerAddress> parseAll(String list) {
    return Arrays.stream(list.split(",", -1)).map(String::strip).map(BrokerAddress::parse).toList();
  }

  /** Reads the brokers at the start of a Metadata response of version 1. */
  public static List<BrokerAddress> readAll(ByteBuffer response) {
    List<BrokerAddress> brokers = new ArrayList<>();
    for (int left = response.getInt(); left > 0; left--) {
      var unusedNode = response.getInt();
      brokers.add(new BrokerAddress(text(response), response.getInt()));
      var unusedRack = text(response);
    }
    return brokers;
  }

  public static String join(List<BrokerAddress> addresses) {
    return addresses.stream().map(BrokerAddress::toString).collect(joining(","));
  }

  private static BrokerAddress parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (parts.matches()) {
      int port = parts.group(3) == null ? DEFAULT_PORT : Integer.parseInt(parts.group(3));
      if (port > 0 && port <= 0xffff) {
        return new BrokerAddress(parts.group(parts.group(1) == null ? 2 : 1), port);
      }
    }
    throw new IllegalArgumentException(
        "expected a broker's TCP port as HOST:PORT, such as 127.0.0.1:9092, not '" + text + "'");
  }

  private static String text(ByteBuffer from) {
    byte[] bytes = new byte[Math.max(0, from.getShort())];
    from.get(bytes);
    return new String(bytes, UTF_8);
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
