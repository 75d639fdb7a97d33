package dev.millrace.group;

import dev.millrace.bus.Address;
import dev.millrace.bus.Clock;
import dev.millrace.bus.Courier;
import dev.millrace.bus.ForgivingClock;
import dev.millrace.bus.Loop;
import dev.millrace.bus.Loops;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.coordinator.Charter;
import dev.millrace.coordinator.Notices;
import dev.millrace.coordinator.Quota;
import dev.millrace.coordinator.Reply;
import dev.millrace.coordinator.Shard;
import dev.millrace.coordinator.Shards;
import dev.millrace.coordinator.Tenure;
import dev.millrace.group.api.ClassicRequest.Heartbeat;
import dev.millrace.group.api.ClassicRequest.Join;
import dev.millrace.group.api.ClassicRequest.Sync;
import dev.millrace.group.api.ConsumerHeartbeat;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupRequest.Commit;
import dev.millrace.group.api.GroupRequest.Delete;
import dev.millrace.group.api.GroupRequest.DeleteOffsets;
import dev.millrace.group.api.GroupRequest.Describe;
import dev.millrace.group.api.GroupRequest.FetchOffsets;
import dev.millrace.group.api.GroupRequest.Leave;
import dev.millrace.group.api.NodeRequest.Disconnected;
import dev.millrace.group.api.NodeRequest.ListGroups;
import dev.millrace.group.api.TransactionalOffsets.FetchStable;
import dev.millrace.group.api.TransactionalOffsets.Settle;
import dev.millrace.group.api.TransactionalOffsets.Stage;
import dev.millrace.group.api.WebRequest.Enter;
import dev.millrace.group.api.WebRequest.Poll;
import dev.millrace.group.api.WebRequest.Progress;
import dev.millrace.group.core.Rules;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Entry;
import dev.millrace.group.store.GroupLayout;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionRequest.Secure;
import dev.millrace.security.Authorizer;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;

/** Coordinates the groups in those partitions of the coordinator's log that this node leads. */
@SuppressWarnings("NullAway.Init") // The fields need the context, which comes with start().
public final class GroupVerticle extends VerticleBase {
  /** An operator has to act on these, and most of Kafka's answers cannot carry their messages. */
  private static final Set<ErrorCode> WORTH_A_WARNING =
      Set.of(
          ErrorCode.INCONSISTENT_GROUP_PROTOCOL,
          ErrorCode.INVALID_SESSION_TIMEOUT,
          ErrorCode.GROUP_MAX_SIZE_REACHED,
          ErrorCode.INVALID_COMMIT_OFFSET_SIZE);

  private interface Call<Q, R> {
    void make(Coordinator coordinator, Q request, Reply<R> reply);
  }

  private final Config config;
  private final MetadataView view;
  private final Owners owners;
  private final Loops loops;
  private final Authorizer authorizer;
  private Loop loop;
  private Courier courier;
  private Notices notices;
  private Shards<Entry, Coordinator> shards;

  public GroupVerticle(
      Config config, MetadataView view, Owners owners, Loops loops, Authorizer authorizer) {
    this.authorizer = authorizer;
    this.config = config;
    this.view = view;
    this.owners = owners;
    this.loops = loops;
  }

  public static Address addressOn(int node) {
    return new Address(node, "groups");
  }

  @Override
  public Future<?> start() {
    loop = loops.on(context);
    courier = new Courier(loop, addressOn(config.get(Settings.NODE)));
    long maxBytes =
        config.get(Settings.GROUPS_MAX_BYTES).orElse(Runtime.getRuntime().maxMemory() / 4);
    notices = new Notices(GroupVerticle.class, loop);
    var clock = new ForgivingClock(loop::steadyMs, loop::nowMs);
    var charter =
        new Charter<Entry, Coordinator>(
            "groups",
            Topic.GROUPS,
            Topic.GROUPS_PARTITIONS,
            new GroupLayout(),
            clock,
            new Quota(maxBytes, Settings.GROUPS_MAX_BYTES.key()),
            tenure -> newCoordinator(tenure, clock));
    shards = new Shards<>(loop, courier, view, owners, charter);
    serve();
    return courier.open().onSuccess(unused -> shards.start());
  }

  @Override
  public Future<?> stop() {
    shards.stop();
    return Future.succeededFuture();
  }

  private Coordinator newCoordinator(Tenure<Entry, Coordinator> tenure, Clock clock) {
    var search =
        new PatternSearch(
            loop,
            view,
            (groupId, pattern, topics) -> tenure.run(it -> it.matched(groupId, pattern, topics)));
    World world =
        World.of(Rules.of(config), new LiveCatalog(view, authorizer), clock, UUID::randomUUID);
    return new Coordinator(world, new LiveOutbox(tenure, notices, search), tenure.quota());
  }

  private void serve() {
    serveLater(Join.class, Coordinator::join);
    serveLater(Sync.class, Coordinator::sync);
    serveLater(Poll.class, Coordinator::poll);
    serveAnswer(ConsumerHeartbeat.class, Coordinator::consumerHeartbeat);
    serveAnswer(Enter.class, Coordinator::enter);
    serveAnswer(Commit.class, Coordinator::commit);
    serveAnswer(FetchOffsets.class, Coordinator::fetchOffsets);
    serveAnswer(FetchStable.class, Coordinator::fetchStable);
    serveAnswer(Stage.class, Coordinator::stage);
    courier.serve(Settle.class, this::settle);
    serveAnswer(DeleteOffsets.class, Coordinator::deleteOffsets);
    serveAnswer(Describe.class, Coordinator::describe);
    serveAction(Heartbeat.class, Coordinator::heartbeat);
    serveAction(Progress.class, Coordinator::progress);
    serveAction(Leave.class, Coordinator::leave);
    serveAction(Delete.class, Coordinator::delete);
    courier.serve(ListGroups.class, request -> shards.gather(Coordinator::list));
    courier.serve(Disconnected.class, this::disconnected);
  }

  /** Like a partition's marker, it is answered only when a power cut cannot take it. */
  private Future<Void> settle(Settle marker) {
    return this.<Boolean, Settle>ask(
            marker,
            (coordinator, request, reply) -> {
              coordinator.settle(request);
              reply.answer(true);
            })
        .compose(
            committed -> {
              int index = GroupRequest.partitionOf(marker.groupId());
              PartitionId log = view.current().require(Topic.GROUPS).partition(index);
              return courier.ask(owners.here(log), new Secure(log));
            });
  }

  private <R, Q extends GroupRequest<R>> void serveLater(Class<Q> type, Call<Q, R> call) {
    courier.serve(type, request -> ask(request, call));
  }

  private <R, Q extends GroupRequest<?>> Future<R> ask(Q request, Call<Q, R> call) {
    return shards
        .current()
        .get(GroupRequest.partitionOf(request.groupId()))
        .<R>ask((coordinator, reply) -> call.make(coordinator, request, reply))
        .onFailure(failure -> warn(request.groupId(), Refusal.of(failure)));
  }

  private <R, Q extends GroupRequest<R>> void serveAnswer(
      Class<Q> type, BiFunction<Coordinator, Q, R> call) {
    this.<R, Q>serveLater(
        type, (coordinator, request, reply) -> reply.answer(call.apply(coordinator, request)));
  }

  @SuppressWarnings("NullAway") // Null is the only Void.
  private <Q extends GroupRequest<Void>> void serveAction(
      Class<Q> type, BiConsumer<Coordinator, Q> call) {
    this.<Void, Q>serveAnswer(
        type,
        (coordinator, request) -> {
          call.accept(coordinator, request);
          return null;
        });
  }

  private Future<Void> disconnected(Disconnected event) {
    for (Shard<Entry, Coordinator> shard : shards.current()) {
      shard.tellInTurn(it -> it.disconnected(event.connection(), event.byClient()));
    }
    return Future.succeededFuture();
  }

  private void warn(String groupId, Refusal refusal) {
    if (WORTH_A_WARNING.contains(refusal.code())) {
      notices.warn("Refused a client of group " + groupId + ": " + refusal.getMessage());
    }
  }
}
