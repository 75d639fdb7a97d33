package dev.millrace.broker.schema;

import dev.millrace.broker.rpc.Retries;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest.EnsureSchemasTopic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.registry.api.RegistryRequest;
import dev.millrace.registry.api.RegistryRequest.FindIds;
import dev.millrace.registry.api.RegistryRequest.GetSchema;
import dev.millrace.registry.api.RegistryRequest.GetSubject;
import dev.millrace.registry.api.RegistryRequest.Registered;
import dev.millrace.registry.api.Subject;
import dev.millrace.schema.SchemaSource;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Calls the built-in registry's coordinator. Its topic is made by the first change. */
public final class RegistryClient implements SchemaDirectory {
  private final Loop loop;
  private final RpcEndpoint rpc;
  private final MetadataView view;
  private final ControllerClient controller;

  public RegistryClient(
      Loop loop, RpcEndpoint rpc, MetadataView view, ControllerClient controller) {
    this.loop = loop;
    this.rpc = rpc;
    this.view = view;
    this.controller = controller;
  }

  @Override
  public boolean isInUse() {
    return view.current().find(Topic.SCHEMAS) != null;
  }

  @Override
  public Future<List<Integer>> findIds(List<Integer> ids) {
    return query(new FindIds(ids), List.of());
  }

  @Override
  public Future<Optional<SchemaSource>> sourceOf(int id) {
    return registered(id).map(found -> found.map(Registered::source));
  }

  @Override
  public Future<Integer> idOf(String subject, int version) {
    return subject(subject).map(found -> found.require(version, false).id());
  }

  @Override
  public Future<List<Integer>> versionsOf(String subject) {
    return subject(subject)
        .map(found -> found.versions(false).stream().map(Subject.Version::number).toList());
  }

  @Override
  public Future<Boolean> hasVersionWith(String subject, int id) {
    return subject(subject)
        .map(found -> found.versions(false).stream().anyMatch(it -> it.id() == id));
  }

  Future<Subject> subject(String name) {
    return query(new GetSubject(name), new Subject(name, List.of(), Map.of(), Map.of()));
  }

  Future<Optional<Registered>> registered(int id) {
    return query(new GetSchema(id), List.of()).map(found -> found.stream().findFirst());
  }

  /** {@code ifUnused} is the answer of a registry that has never been changed. */
  <R> Future<R> query(RegistryRequest<R> request, R ifUnused) {
    if (isInUse()) {
      return call(request);
    }
    return controller
        .catchUp()
        .compose(unused -> isInUse() ? call(request) : Future.succeededFuture(ifUnused));
  }

  <R> Future<R> change(RegistryRequest<R> request) {
    return isInUse()
        ? call(request)
        : controller.call(new EnsureSchemasTopic()).compose(unused -> call(request));
  }

  private <R> Future<R> call(RegistryRequest<R> request) {
    return Retries.retry(
        loop,
        () -> {
          int node = view.current().leaderOf(Topic.SCHEMAS, 0);
          if (node == PartitionState.NO_LEADER) {
            throw new BrokerException(
                ErrorCode.COORDINATOR_NOT_AVAILABLE, "The schema registry has no leader just now");
          }
          return rpc.call(RegistryRequest.addressOn(node), request);
        });
  }
}
