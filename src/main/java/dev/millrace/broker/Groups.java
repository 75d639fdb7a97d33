package dev.millrace.broker;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.bus.Request;
import dev.millrace.group.GroupVerticle;
import dev.millrace.group.api.Claim;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupRequest.Commit;
import dev.millrace.group.api.GroupRequest.Describe;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.NodeRequest.Disconnected;
import dev.millrace.group.api.NodeRequest.ListGroups;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Joining, listing and describing consumer groups. */
public final class Groups {
  /** Longer than an election mostly takes, and over before the others replace this node. */
  private static final long WITHOUT_CONTROLLER_MS = 750;

  private final Loop loop;
  private final Courier courier;
  private final MetadataView view;
  private final GroupRights rights;
  private final Address here;
  private final Set<WebMembership> leaseHolders = new HashSet<>();
  private OptionalLong cutOffTimer = OptionalLong.empty();
  private boolean isCutOff;

  Groups(Loop loop, Courier courier, MetadataView view, Authorizer authorizer) {
    rights = new GroupRights(authorizer);
    this.loop = loop;
    this.courier = courier;
    this.view = view;
    here = GroupVerticle.addressOn(courier.address().node());
    view.watch(loop, this::review);
  }

  /**
   * Makes a WebSocket subscription a member. Fails with {@code INCONSISTENT_GROUP_PROTOCOL} if the
   * group has classic members, or members with another filter on the topic.
   */
  public Future<Membership> join(Principal who, WebJoin join, MemberListener listener) {
    return new WebMembership(loop, this, who, join, listener).begin();
  }

  /** Every node's groups that the user may describe, in order of name. */
  public Future<List<GroupSummary>> list(Principal who) {
    return Backoff.retry(loop, this::listOnce).map(all -> rights.visible(who, all, false));
  }

  private Future<List<GroupSummary>> listOnce() {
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
    return Backoff.retry(loop, () -> ask(who, new Describe(groupId)));
  }

  /** Sets where the group goes on reading. Fails with {@code NON_EMPTY_GROUP} if it has members. */
  public Future<Void> move(Principal who, String groupId, Topic topic, Map<Integer, Long> offsets) {
    List<CommittedOffset> commits =
        offsets.entrySet().stream()
            .map(at -> CommittedOffset.plain(topic.partition(at.getKey()), at.getValue()))
            .toList();
    var outsider = new Claim("", null, -1, connection(-1));
    var commit = new Commit(groupId, outsider, commits, Commit.USUAL_RETENTION);
    return Backoff.retry(loop, () -> ask(who, commit))
        .recover(
            failure ->
                Future.failedFuture(
                    Refusal.of(failure).code() == ErrorCode.UNKNOWN_MEMBER_ID
                        ? new Refusal(
                            ErrorCode.NON_EMPTY_GROUP,
                            "Group " + groupId + " has members; stop them to move its offsets")
                        : failure))
        .compose(
            rejections ->
                rejections.isEmpty()
                    ? Future.succeededFuture()
                    : Future.failedFuture(
                        new Refusal(
                            rejections.get(0).code(),
                            "The offsets in " + topic.name() + " could not be stored")));
  }

  /** The number of the node that coordinates the group, unless none does just now. */
  public Future<OptionalInt> coordinatorOf(Principal who, String groupId) {
    return Attempt.of(
        () -> {
          rights.authorizer().require(who, Operation.DESCRIBE, Resource.group(groupId));
          return Future.succeededFuture(coordinatorOf(groupId));
        });
  }

  private OptionalInt coordinatorOf(String groupId) {
    Placement placement = placementOf(groupId);
    return placement == null || !placement.hasLeader()
        ? OptionalInt.empty()
        : OptionalInt.of(placement.leader());
  }

  /** Asks the group's coordinator, wherever it is. */
  public <R> Future<R> ask(Principal who, GroupRequest<R> request) {
    return Attempt.of(
        () ->
            askOn(
                coordinatorOf(request.groupId()).orElse(Placement.NO_LEADER),
                rights.checked(who, request)));
  }

  /** For Kafka clients, which find the coordinator's node themselves. */
  public <R> Future<R> askHere(Principal who, GroupRequest<R> request) {
    return Attempt.of(() -> courier.ask(here, rights.checked(who, request)));
  }

  /** The groups that this node coordinates. */
  public Future<List<GroupSummary>> listHere(Principal who) {
    return courier.ask(here, new ListGroups()).map(all -> rights.visible(who, all, true));
  }

  /** What one of this front end's connections is called in a {@link Claim}. */
  public ConnectionId connection(long number) {
    return new ConnectionId(courier.address(), number);
  }

  /** Reports the end of a connection, after the last request that it carried. */
  public void disconnected(ConnectionId connection, boolean byClient) {
    courier.ask(here, new Disconnected(connection, byClient));
  }

  /** Changes whenever the group gets a new coordinator, which knows none of its web members. */
  int tenureOf(String groupId) {
    Placement placement = placementOf(groupId);
    return placement == null ? 0 : placement.leaderEpoch();
  }

  /** Whether any group may have a new coordinator that this node has not heard of. */
  boolean isCutOff() {
    return isCutOff;
  }

  GroupRights rights() {
    return rights;
  }

  boolean knowsTopic(UUID topicId) {
    return view.current().find(topicId) != null;
  }

  void noteLease(WebMembership holder) {
    leaseHolders.add(holder);
  }

  void forgetLease(WebMembership holder) {
    leaseHolders.remove(holder);
  }

  private void review() {
    if (view.controller().isPresent()) {
      cutOffTimer.ifPresent(loop::cancel);
      cutOffTimer = OptionalLong.empty();
      isCutOff = false;
    } else if (cutOffTimer.isEmpty()) {
      cutOffTimer = OptionalLong.of(loop.after(WITHOUT_CONTROLLER_MS, this::cutOff));
    }
    List.copyOf(leaseHolders).forEach(WebMembership::reviewLease);
  }

  private void cutOff() {
    isCutOff = true;
    review();
  }

  private @Nullable Placement placementOf(String groupId) {
    Topic log = view.current().find(Topic.GROUPS);
    return log == null ? null : log.partitions().get(GroupRequest.partitionOf(groupId));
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
