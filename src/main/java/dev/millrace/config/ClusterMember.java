package dev.millrace.config;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One entry of {@code cluster.members}: a node's number and its cluster address. */
public record ClusterMember(int node, HostPort address) {
  private static final Pattern SYNTAX = Pattern.compile("(\\d{1,9})@(.+)");

  static Optional<ClusterMember> parse(String text) {
    Matcher parts = SYNTAX.matcher(text);
    if (!parts.matches()) {
      return Optional.empty();
    }
    int node = Integer.parseInt(parts.group(1));
    return HostPort.parse(parts.group(2)).map(address -> new ClusterMember(node, address));
  }
}
