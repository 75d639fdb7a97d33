package dev.millrace.pipe;

import dev.millrace.broker.Broker;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.pipe.definition.PipeDefinition;

/**
 * Deletes the groups of a deleted pipe: one for each target that it has had, and those for
 * resending. A group that is missed only takes up room.
 */
record DeletedPipeCleaner(Broker broker, PipeManager pipeManager, String pipeName) {
  private static final int MAX_ATTEMPTS = 15;
  private static final long RETRY_BACKOFF_MS = 1000;

  void delete() {
    broker
        .groups()
        .list(Principal.NODE)
        .onSuccess(
            groups ->
                groups.stream()
                    .map(GroupSummary::groupId)
                    .filter(this::isOrphaned)
                    .forEach(group -> delete(group, MAX_ATTEMPTS)));
  }

  /** A new pipe may have taken the name meanwhile. */
  private boolean isOrphaned(String group) {
    LocalPipe successor = pipeManager.find(pipeName);
    return group.startsWith(PipeDefinition.groupPrefix(pipeName))
        && (successor == null || !group.startsWith(successor.definition().group()));
  }

  /** Retries, since a group can be deleted only once every node's task has left it. */
  private void delete(String group, int attemptsLeft) {
    broker
        .groups()
        .call(Principal.NODE, new GroupRequest.DeleteGroup(group))
        .onFailure(
            error -> {
              if (attemptsLeft > 1
                  && BrokerException.of(error).code() != ErrorCode.GROUP_ID_NOT_FOUND) {
                broker.loop().after(RETRY_BACKOFF_MS, () -> delete(group, attemptsLeft - 1));
              }
            });
  }
}
