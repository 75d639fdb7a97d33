package dev.millrace.pipe;

import dev.millrace.broker.Broker;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.model.Principal;
import dev.millrace.pipe.runtime.TaskMembership;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes a fenced node's tasks from their groups, sooner than their sessions would expire. This
 * need not succeed, and does no harm if the node is alive: its task can commit nothing, and joins
 * again.
 */
final class FencedTaskRemover {
  private static final Logger LOG = LoggerFactory.getLogger(FencedTaskRemover.class);

  private final Broker broker;
  private final PipeManager pipeManager;
  private Set<Integer> liveNodes;

  FencedTaskRemover(Broker broker, PipeManager pipeManager, Metadata metadata) {
    this.broker = broker;
    this.pipeManager = pipeManager;
    liveNodes = liveNodesIn(metadata);
  }

  void onMetadataChange(Metadata metadata) {
    Set<Integer> before = liveNodes;
    liveNodes = liveNodesIn(metadata);
    if (!metadata.isUp(broker.node())) {
      return;
    }
    for (int node : before) {
      if (!metadata.isUp(node)) {
        pipeManager.all().forEach(pipe -> removeFromGroup(node, pipe.definition().group()));
      }
    }
  }

  private void removeFromGroup(int node, String group) {
    broker
        .groups()
        .describe(Principal.NODE, group)
        .onSuccess(
            found ->
                found.members().stream()
                    .filter(
                        member ->
                            Integer.valueOf(node).equals(TaskMembership.nodeOf(member.name())))
                    .forEach(member -> removeFromGroup(member, group)));
  }

  private void removeFromGroup(MemberDescription member, String group) {
    broker
        .groups()
        .call(Principal.NODE, new GroupRequest.LeaveGroup(group, member.id(), null))
        .onSuccess(unused -> LOG.info("Group {} drops {}, which is fenced", group, member.name()));
  }

  private static Set<Integer> liveNodesIn(Metadata metadata) {
    return metadata.registrations().stream()
        .map(NodeRegistration::id)
        .filter(metadata::isUp)
        .collect(Collectors.toSet());
  }
}
