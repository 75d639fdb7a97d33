package dev.millrace.config;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A network address. An IPv6 host is held without its brackets, and printed with them. */
public record HostPort(String host, int port) {
  static final int MAX_PORT = 65_535;

  private static final Pattern NAME = Pattern.compile("\\w[\\w.-]{0,253}");
  private static final Pattern IPV6 =
      Pattern.compile("\\p{XDigit}{0,4}(:\\p{XDigit}{0,4}){2,7}(\\.\\d{1,3}){0,3}(%[\\w.-]+)?");
  private static final Pattern HOST_AND_PORT = Pattern.compile("(\\[.*]|[^:]+):(\\d{1,5})");
  private static final Pattern WILDCARD = Pattern.compile("0\\.0\\.0\\.0|[0:]*:[0:]*");

  /** Reads {@code host:port} or {@code [ipv6]:port}. Nothing is resolved. */
  public static Optional<HostPort> parse(String text) {
    Matcher parts = HOST_AND_PORT.matcher(text);
    if (!parts.matches()) {
      return Optional.empty();
    }
    int port = Integer.parseInt(parts.group(2));
    if (port < 1 || port > MAX_PORT) {
      return Optional.empty();
    }
    return parseHost(parts.group(1)).map(host -> new HostPort(host, port));
  }

  /** Reads a name, an IPv4 address, or an IPv6 address with or without brackets. */
  static Optional<String> parseHost(String text) {
    if (NAME.matcher(text).matches()) {
      return Optional.of(text);
    }
    boolean bracketed = text.startsWith("[") && text.endsWith("]");
    String address = bracketed ? text.substring(1, text.length() - 1) : text;
    return IPV6.matcher(address).matches() ? Optional.of(address) : Optional.empty();
  }

  /** Whether the host stands for every interface: one can listen on it, but not connect to it. */
  public boolean isWildcard() {
    return WILDCARD.matcher(host).matches();
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
