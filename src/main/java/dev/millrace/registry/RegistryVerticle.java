package dev.millrace.registry;

import dev.millrace.bus.Loop;
import dev.millrace.bus.LoopFactory;
import dev.millrace.bus.PauseAwareClock;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.coordinator.CoordinatorRuntime;
import dev.millrace.coordinator.CoordinatorSpec;
import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.registry.RegistryRecord.VersionRecord;
import dev.millrace.registry.api.RegistryException;
import dev.millrace.registry.api.RegistryRequest;
import dev.millrace.registry.api.RegistryRequest.Configure;
import dev.millrace.registry.api.RegistryRequest.Delete;
import dev.millrace.registry.api.RegistryRequest.FindIds;
import dev.millrace.registry.api.RegistryRequest.FindReferrers;
import dev.millrace.registry.api.RegistryRequest.GetSchema;
import dev.millrace.registry.api.RegistryRequest.GetSource;
import dev.millrace.registry.api.RegistryRequest.GetSubject;
import dev.millrace.registry.api.RegistryRequest.ListSubjects;
import dev.millrace.registry.api.RegistryRequest.Outcome;
import dev.millrace.registry.api.RegistryRequest.Register;
import dev.millrace.registry.api.Subject;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;

/** Serves the registry's requests while this node leads the schemas' topic. */
public final class RegistryVerticle extends VerticleBase {
  private final Config config;
  private final MetadataView view;
  private final PartitionOwners owners;
  private final LoopFactory loops;

  @SuppressWarnings("NullAway.Init") // Needs the context, which comes with start().
  private RpcEndpoint rpc;

  @SuppressWarnings("NullAway.Init") // Likewise.
  private CoordinatorRuntime<RegistryRecord, RegistryCoordinator> runtime;

  public RegistryVerticle(
      Config config, MetadataView view, PartitionOwners owners, LoopFactory loops) {
    this.config = config;
    this.view = view;
    this.owners = owners;
    this.loops = loops;
  }

  @Override
  public Future<?> start() {
    Loop loop = loops.on(context);
    rpc = new RpcEndpoint(loop, RegistryRequest.addressOn(config.get(Settings.NODE)));
    var spec =
        new CoordinatorSpec<RegistryRecord, RegistryCoordinator>(
            "schemas",
            Topic.SCHEMAS,
            1,
            new RegistryLogFormat(),
            new PauseAwareClock(loop::monotonicMs, loop::nowMs),
            new MemoryQuota(
                config.get(Settings.SCHEMAS_MAX_BYTES).orElse(Runtime.getRuntime().maxMemory() / 8),
                Settings.SCHEMAS_MAX_BYTES.key()),
            shard -> new RegistryCoordinator(shard::append, shard.quota()));
    runtime = new CoordinatorRuntime<>(loop, rpc, view, owners, spec);
    query(GetSubject.class, (state, request) -> state.subject(request.name()));
    query(ListSubjects.class, (state, request) -> state.subjects());
    query(
        FindIds.class,
        (state, request) ->
            request.ids().stream().filter(id -> state.schema(id).isPresent()).toList());
    query(GetSchema.class, (state, request) -> state.registered(request.id()).stream().toList());
    query(GetSource.class, (state, request) -> state.sourceOf(request.schema()));
    query(
        FindReferrers.class,
        (state, request) ->
            state
                .referrers(request.subject(), Set.of(request.version()))
                .filter(version -> !version.isDeleted())
                .map(VersionRecord::id)
                .distinct()
                .sorted()
                .toList());
    change(Register.class, RegistryCoordinator::register);
    change(Delete.class, RegistryCoordinator::delete);
    change(Configure.class, RegistryCoordinator::configure);
    return rpc.open().onSuccess(unused -> runtime.start());
  }

  @Override
  public Future<?> stop() {
    runtime.stop();
    return Future.succeededFuture();
  }

  private <R, Q extends RegistryRequest<R>> void query(
      Class<Q> type, BiFunction<RegistryState, Q, R> answer) {
    serve(type, (coordinator, request) -> answer.apply(coordinator.state(), request));
  }

  private <Q extends RegistryRequest<Outcome>> void change(
      Class<Q> type, BiFunction<RegistryCoordinator, Q, List<Subject.Version>> rule) {
    serve(
        type,
        (coordinator, request) -> {
          try {
            return new Outcome(rule.apply(coordinator, request), 0, null);
          } catch (RegistryException refused) {
            return new Outcome(List.of(), refused.number(), refused.getMessage());
          }
        });
  }

  private <R, Q extends RegistryRequest<R>> void serve(
      Class<Q> type, BiFunction<RegistryCoordinator, Q, R> answer) {
    rpc.serve(
        type,
        request ->
            runtime
                .runners()
                .get(0)
                .<R>submit(
                    (coordinator, responder) ->
                        responder.respond(answer.apply(coordinator, request))));
  }
}
