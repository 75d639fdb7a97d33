package dev.millrace.cluster.peer;

import dev.millrace.metadata.NodeInfo;
import java.util.UUID;

/**
 * A Raft voter: a node id and a data folder. The same id on a new folder has no votes or log, and
 * so is another voter.
 */
public record Voter(int node, UUID folderId) {
  public static Voter of(NodeInfo info) {
    return new Voter(info.id(), info.folderId());
  }

  /** Reads what {@link #name} gives, or throws an {@link IllegalArgumentException}. */
  public static Voter parse(String name) {
    int separator = name.indexOf('_');
    if (separator < 0) {
      throw new IllegalArgumentException(name + " is not a node and a folder id");
    }
    return new Voter(
        Integer.parseInt(name.substring(0, separator)),
        UUID.fromString(name.substring(separator + 1)));
  }

  /** Stored, in Raft's log too. */
  public String name() {
    return node + "_" + folderId;
  }
}
