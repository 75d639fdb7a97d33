package dev.millrace.pipe;

import dev.millrace.broker.Broker;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.pipe.define.Definition;

/**
 * The groups of a pipe that was deleted: one for each target that it has had, and those for
 * resending. If one stays, it only takes up room.
 */
record Leftovers(Broker broker, Roster roster, String pipeName) {
  private static final int MOST_TRIES = 15;
  private static final long PAUSE_MS = 1000;

  void delete() {
    broker
        .groups()
        .list(Principal.NODE)
        .onSuccess(
            groups ->
                groups.stream()
                    .map(GroupSummary::groupId)
                    .filter(this::isLeftOver)
                    .forEach(group -> delete(group, MOST_TRIES)));
  }

  /** A new pipe may have taken the name meanwhile. */
  private boolean isLeftOver(String group) {
    LocalPipe successor = roster.find(pipeName);
    return group.startsWith(Definition.groupPrefix(pipeName))
        && (successor == null || !group.startsWith(successor.definition().group()));
  }

  /** It can go once every node's worker has left it. */
  private void delete(String group, int triesLeft) {
    broker
        .groups()
        .ask(Principal.NODE, new GroupRequest.Delete(group))
        .onFailure(
            why -> {
              if (triesLeft > 1 && Refusal.of(why).code() != ErrorCode.GROUP_ID_NOT_FOUND) {
                broker.loop().after(PAUSE_MS, () -> delete(group, triesLeft - 1));
              }
            });
  }
}
