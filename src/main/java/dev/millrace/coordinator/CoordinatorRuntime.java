package dev.millrace.coordinator;

import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionOwners;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs one kind of coordinator on one node: a {@link ShardRunner} for each partition of its log.
 */
public final class CoordinatorRuntime<E, M extends CoordinatorShard<E>> {
  private final Loop loop;
  private final RpcEndpoint rpc;
  private final MetadataView view;
  private final PartitionOwners owners;
  private final CoordinatorSpec<E, M> spec;
  private final List<ShardRunner<E, M>> runners;
  private @Nullable Metadata appliedMetadata;
  private boolean stopped;

  public CoordinatorRuntime(
      Loop loop,
      RpcEndpoint rpc,
      MetadataView view,
      PartitionOwners owners,
      CoordinatorSpec<E, M> spec) {
    this.loop = loop;
    this.rpc = rpc;
    this.view = view;
    this.owners = owners;
    this.spec = spec;
    var ticker = new TickScheduler(loop, spec.clock(), this::tick);
    runners =
        Stream.generate(() -> new ShardRunner<>(loop, spec, ticker))
            .limit(spec.partitions())
            .toList();
  }

  /** Call this once the RPC endpoint is open. Nothing runs until the internal topic exists. */
  public void start() {
    view.watch(loop, this::applyMetadata);
    applyMetadata();
  }

  public void stop() {
    stopped = true;
    applyMetadata();
  }

  /**
   * The runners, by partition. A client may learn of a new leader before this loop is notified, so
   * this checks the metadata first.
   */
  @SuppressWarnings("ReferenceEquality") // Whatever changes is a new object.
  public List<ShardRunner<E, M>> runners() {
    if (view.current() != appliedMetadata) {
      applyMetadata();
    }
    return runners;
  }

  /** Queries every shard that this node leads, and concatenates the results. */
  public <R> Future<List<R>> queryAll(Function<M, List<R>> query) {
    List<Future<List<R>>> parts =
        runners().stream()
            .filter(ShardRunner::isLeader)
            .map(
                runner ->
                    runner.<List<R>>submit(
                        (shard, responder) -> responder.respond(query.apply(shard))))
            .toList();
    return Future.all(parts)
        .map(unused -> parts.stream().flatMap(part -> part.result().stream()).toList())
        .recover(this::retryIfMoved);
  }

  /**
   * A listing names no key whose coordinator could be looked up again, so clients give up on
   * NOT_COORDINATOR.
   */
  private <R> Future<R> retryIfMoved(Throwable failure) {
    BrokerException error = BrokerException.of(failure);
    return Future.failedFuture(
        error.code() == ErrorCode.NOT_COORDINATOR
            ? new BrokerException(
                ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
                "Some " + spec.entityName() + " have just moved; try again")
            : error);
  }

  private void tick() {
    runners.forEach(ShardRunner::tick);
  }

  private void applyMetadata() {
    appliedMetadata = view.current();
    Topic topic = appliedMetadata.find(spec.topic());
    if (topic == null) {
      return;
    }
    for (int index = 0; index < runners.size(); index++) {
      PartitionState partitionState = topic.partitions().get(index);
      PartitionId id = topic.partition(index);
      boolean leads = !stopped && partitionState.leader() == rpc.address().node();
      var log =
          new CoordinatorLog(
              loop, rpc, owners.localOwnerOf(id), topic.name(), id, partitionState.leaderEpoch());
      runners.get(index).onLeadership(leads ? log : null);
    }
  }
}
