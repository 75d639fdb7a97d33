package dev.millrace.pipe;

import dev.millrace.broker.Broker;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.metadata.Member;
import dev.millrace.metadata.Metadata;
import dev.millrace.model.Principal;
import dev.millrace.pipe.run.Seat;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a fenced node's workers out of their groups, which is sooner than their leases end. It need
 * not succeed, and does no harm if the node lives: its worker can commit nothing, and joins again.
 */
final class Departures {
  private static final Logger LOG = LoggerFactory.getLogger(Departures.class);

  private final Broker broker;
  private final Roster roster;
  private Set<Integer> wereUp;

  Departures(Broker broker, Roster roster, Metadata metadata) {
    this.broker = broker;
    this.roster = roster;
    wereUp = upIn(metadata);
  }

  void review(Metadata metadata) {
    Set<Integer> before = wereUp;
    wereUp = upIn(metadata);
    if (!metadata.isUp(broker.node())) {
      return;
    }
    for (int node : before) {
      if (!metadata.isUp(node)) {
        roster.all().forEach(pipe -> dismiss(node, pipe.definition().group()));
      }
    }
  }

  private void dismiss(int node, String group) {
    broker
        .groups()
        .describe(Principal.NODE, group)
        .onSuccess(
            found ->
                found.members().stream()
                    .filter(member -> Integer.valueOf(node).equals(Seat.nodeOf(member.name())))
                    .forEach(member -> dismiss(member, group)));
  }

  private void dismiss(MemberDescription member, String group) {
    broker
        .groups()
        .ask(Principal.NODE, new GroupRequest.Leave(group, member.id(), null))
        .onSuccess(unused -> LOG.info("Group {} drops {}, which is fenced", group, member.name()));
  }

  private static Set<Integer> upIn(Metadata metadata) {
    return metadata.members().stream()
        .map(Member::id)
        .filter(metadata::isUp)
        .collect(Collectors.toSet());
  }
}
