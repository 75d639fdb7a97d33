package dev.millrace.broker;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.bus.Request;
import dev.millrace.group.GroupVerticle;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupRequest.Describe;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.NodeRequest.Disconnected;
import dev.millrace.group.api.NodeRequest.ListGroups;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;

/** Joining, listing and describing consumer groups. */
public final class Groups {
  private final Loop loop;
  private final Courier courier;
  private final MetadataView view;
  private final Address here;

  Groups(Loop loop, Courier courier, MetadataView view) {
    this.loop = loop;
    this.courier = courier;
    this.view = view;
    here = GroupVerticle.addressOn(courier.address().node());
  }

  /**
   * Makes a WebSocket subscription a member. Fails with {@code INCONSISTENT_GROUP_PROTOCOL} if the
   * group has classic members, or members with another filter on the topic.
   */
  public Future<Membership> join(Principal who, WebJoin join, MemberListener listener) {
    return new WebMembership(loop, this, who, join, listener).begin();
  }

  /** Every node's groups, in order of name. */
  public Future<List<GroupSummary>> list(Principal who) {
    List<Future<List<GroupSummary>>> parts =
        leaders().stream().map(node -> askOn(node, new ListGroups())).toList();
    return Future.all(parts)
        .map(
            unused ->
                parts.stream()
                    .flatMap(part -> part.result().stream())
                    .sorted(Comparator.comparing(GroupSummary::groupId))
                    .toList());
  }

  /** Fails with {@code GROUP_ID_NOT_FOUND} if there is no such group. */
  public Future<GroupDescription> describe(Principal who, String groupId) {
    return ask(who, new Describe(groupId));
  }

  /** The number of the node that coordinates the group, unless none does just now. */
  public OptionalInt coordinatorOf(String groupId) {
    Topic log = view.current().find(Topic.GROUPS);
    Placement placement =
        log == null ? null : log.partitions().get(GroupRequest.partitionOf(groupId));
    return placement == null || !placement.hasLeader()
        ? OptionalInt.empty()
        : OptionalInt.of(placement.leader());
  }

  /** Asks the group's coordinator, wherever it is. */
  public <R> Future<R> ask(Principal who, GroupRequest<R> request) {
    return askOn(coordinatorOf(request.groupId()).orElse(Placement.NO_LEADER), request);
  }

  /** For Kafka clients, which find the coordinator's node themselves. */
  public <R> Future<R> askHere(Principal who, GroupRequest<R> request) {
    return courier.ask(here, request);
  }

  /** The groups that this node coordinates. */
  public Future<List<GroupSummary>> listHere(Principal who) {
    return courier.ask(here, new ListGroups());
  }

  /** What one of this front end's connections is called in a {@link Claim}. */
  public ConnectionId connection(long number) {
    return new ConnectionId(courier.address(), number);
  }

  /** Reports the end of a connection, after the last request that it carried. */
  public void disconnected(ConnectionId connection, boolean byClient) {
    courier.ask(here, new Disconnected(connection, byClient));
  }

  private <R> Future<R> askOn(int node, Request<R> request) {
    return node == Placement.NO_LEADER
        ? Future.failedFuture(
            new Refusal(ErrorCode.COORDINATOR_NOT_AVAILABLE, "A coordinator is being elected"))
        : courier.ask(GroupVerticle.addressOn(node), request);
  }

  private List<Integer> leaders() {
    Topic log = view.current().find(Topic.GROUPS);
    return log == null
        ? List.of()
        : log.partitions().stream().map(Placement::leader).distinct().toList();
  }
}
