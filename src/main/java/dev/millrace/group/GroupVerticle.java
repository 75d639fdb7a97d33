package dev.millrace.group;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.bus.Loops;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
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
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.NodeRequest.Disconnected;
import dev.millrace.group.api.NodeRequest.ListGroups;
import dev.millrace.group.api.WebRequest.Enter;
import dev.millrace.group.api.WebRequest.Poll;
import dev.millrace.group.api.WebRequest.Progress;
import dev.millrace.group.core.Quota;
import dev.millrace.group.core.Reply;
import dev.millrace.group.core.Rules;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Owners;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Coordinates the groups in those partitions of the coordinator's log that this node leads. */
@SuppressWarnings("NullAway.Init") // The fields need the context, which comes with start().
public final class GroupVerticle extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(GroupVerticle.class);
  private static final long TICK_MS = 50;
  private static final long WARNING_GAP_MS = 1_000;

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
  private final List<Shard> shards = new ArrayList<>();
  private Loop loop;
  private Courier courier;
  private long nextWarningMs = Long.MIN_VALUE;
  private @Nullable Metadata followed;
  private boolean stopped;

  public GroupVerticle(Config config, MetadataView view, Owners owners, Loops loops) {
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
    var shared =
        new Shard.Shared(
            loop,
            view,
            Rules.of(config),
            new ForgivingClock(loop::steadyMs, loop::nowMs),
            new Quota(maxBytes, Settings.GROUPS_MAX_BYTES.key()));
    IntStream.range(0, Topic.GROUPS_PARTITIONS).forEach(unused -> shards.add(new Shard(shared)));
    serve();
    view.watch(loop, this::follow);
    loop.every(TICK_MS, () -> shards.forEach(Shard::tick));
    return courier.open().onSuccess(unused -> follow());
  }

  @Override
  public Future<?> stop() {
    stopped = true;
    follow();
    return Future.succeededFuture();
  }

  /** A client may hear of a new lead before this loop has. */
  @SuppressWarnings("ReferenceEquality") // Whatever changes is a new object.
  private List<Shard> currentShards() {
    if (view.current() != followed) {
      follow();
    }
    return shards;
  }

  private void follow() {
    followed = view.current();
    Topic topic = followed.find(Topic.GROUPS);
    for (int index = 0; topic != null && index < shards.size(); index++) {
      Placement placement = topic.partitions().get(index);
      PartitionId id = topic.partition(index);
      boolean leads = !stopped && placement.leader() == courier.address().node();
      shards
          .get(index)
          .follow(
              leads
                  ? new GroupLog(loop, courier, owners.of(id), id, placement.leaderEpoch())
                  : null);
    }
  }

  private void serve() {
    serveLater(Join.class, Coordinator::join);
    serveLater(Sync.class, Coordinator::sync);
    serveLater(Poll.class, Coordinator::poll);
    serveAnswer(ConsumerHeartbeat.class, Coordinator::consumerHeartbeat);
    serveAnswer(Enter.class, Coordinator::enter);
    serveAnswer(Commit.class, Coordinator::commit);
    serveAnswer(FetchOffsets.class, Coordinator::fetchOffsets);
    serveAnswer(DeleteOffsets.class, Coordinator::deleteOffsets);
    serveAnswer(Describe.class, Coordinator::describe);
    serveAction(Heartbeat.class, Coordinator::heartbeat);
    serveAction(Progress.class, Coordinator::progress);
    serveAction(Leave.class, Coordinator::leave);
    serveAction(Delete.class, Coordinator::delete);
    courier.serve(ListGroups.class, request -> list());
    courier.serve(Disconnected.class, this::disconnected);
  }

  private <R, Q extends GroupRequest<R>> void serveLater(Class<Q> type, Call<Q, R> call) {
    courier.serve(
        type,
        request ->
            currentShards()
                .get(GroupRequest.partitionOf(request.groupId()))
                .<R>ask((coordinator, reply) -> call.make(coordinator, request, reply))
                .onFailure(failure -> warn(request.groupId(), Refusal.of(failure))));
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

  private Future<List<GroupSummary>> list() {
    List<Future<List<GroupSummary>>> parts =
        currentShards().stream()
            .filter(Shard::isLed)
            .map(shard -> shard.<List<GroupSummary>>ask((it, reply) -> reply.answer(it.list())))
            .toList();
    return Future.all(parts)
        .map(unused -> parts.stream().flatMap(part -> part.result().stream()).toList());
  }

  private Future<Void> disconnected(Disconnected event) {
    shards.forEach(shard -> shard.disconnected(event.connection(), event.byClient()));
    return Future.succeededFuture();
  }

  private void warn(String groupId, Refusal refusal) {
    if (WORTH_A_WARNING.contains(refusal.code()) && loop.steadyMs() >= nextWarningMs) {
      nextWarningMs = loop.steadyMs() + WARNING_GAP_MS;
      String text = "Refused a client of group " + groupId + ": " + refusal.getMessage();
      LOG.warn("{}", Shard.oneLine(text));
    }
  }
}
