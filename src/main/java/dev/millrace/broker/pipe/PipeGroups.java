package dev.millrace.broker.pipe;

import dev.millrace.group.api.GroupRequest;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.Collection;
import java.util.Set;

/** The groups that hold the positions of the pipes that exist now. Thread-safe. */
public final class PipeGroups {
  private volatile Set<String> groups = Set.of();
  private volatile Set<String> copies = Set.of();

  /** Why a group whose name has {@link GroupRequest#PIPE_PREFIX} cannot be deleted. */
  public static String refusal(String group) {
    String pipe = group.substring(GroupRequest.PIPE_PREFIX.length()).split("\\.", 2)[0];
    return ("Group %s holds the position of pipe %s, which would deliver everything again without"
            + " it. Delete the pipe instead, or to replay, pause it and move the offsets")
        .formatted(group, pipe);
  }

  /** {@code ofTableTargets} are those that only copy a position that a database holds. */
  public void set(Collection<String> all, Collection<String> ofTableTargets) {
    groups = Set.copyOf(all);
    copies = Set.copyOf(ofTableTargets);
  }

  /** Refuses a move that the pipe would ignore. */
  public void requireMovable(String group) {
    if (copies.contains(group)) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST,
          "Group %s only shows its pipe's position, which is kept in the target database. Change the pipe's rows in millrace_offsets there"
              .formatted(group));
    }
  }

  /** Refuses to forget a pipe's position, even while it is paused and so has no members. */
  public void check(GroupRequest<?> request) {
    boolean deletes =
        request instanceof GroupRequest.DeleteGroup
            || request instanceof GroupRequest.DeleteOffsets;
    if (deletes && groups.contains(request.groupId())) {
      throw new BrokerException(ErrorCode.NON_EMPTY_GROUP, refusal(request.groupId()));
    }
  }
}
