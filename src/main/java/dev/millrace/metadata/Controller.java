package dev.millrace.metadata;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.ControllerRequest.AddAcl;
import dev.millrace.metadata.ControllerRequest.AddPartitions;
import dev.millrace.metadata.ControllerRequest.CatchUp;
import dev.millrace.metadata.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.ControllerRequest.ChangeUser;
import dev.millrace.metadata.ControllerRequest.CreateTopic;
import dev.millrace.metadata.ControllerRequest.DeleteTopic;
import dev.millrace.metadata.ControllerRequest.ElectLeader;
import dev.millrace.metadata.ControllerRequest.LogIn;
import dev.millrace.metadata.ControllerRequest.LogOut;
import dev.millrace.metadata.ControllerRequest.MovePartition;
import dev.millrace.metadata.ControllerRequest.OpenTransactionsLog;
import dev.millrace.metadata.ControllerRequest.ProposeInSync;
import dev.millrace.metadata.ControllerRequest.RemoveAcls;
import dev.millrace.metadata.ControllerRequest.RemoveNode;
import dev.millrace.metadata.ControllerRequest.ReserveProducerIds;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Every node has one, and the one on the metadata's leader acts. It sends each request, and each
 * turn of events, through the rule for it.
 */
public final class Controller {
  private static final long REVIEW_MS = 1000;

  /** {@code configuredNodes} is how many {@code cluster.members} lists, or 1. */
  public record Limits(
      int defaultPartitions, int maxTopics, int maxPartitions, int configuredNodes) {}

  /** What a controller is given. */
  public record Parts(
      int node,
      Limits limits,
      MetadataView view,
      MetadataLog log,
      Presence presence,
      Supplier<UUID> newIds) {}

  private final Loop loop;
  private final Parts parts;
  private final Courier courier;
  private final Decisions decisions;
  private final TopicRules topics;
  private final Upkeep upkeep;
  private final LogComparisons comparisons;
  private boolean reviewWaits;

  public Controller(Loop loop, Parts parts) {
    this.loop = loop;
    this.parts = parts;
    courier = new Courier(loop, addressOn(parts.node()));
    decisions = new Decisions(loop, parts.node(), parts.view(), parts.log());
    topics = new TopicRules(parts.limits(), parts.newIds());
    upkeep = new Upkeep(topics, parts.newIds(), parts.limits().configuredNodes());
    comparisons = new LogComparisons(loop, courier, decisions, parts.view());
  }

  static Address addressOn(int node) {
    return new Address(node, "controller");
  }

  public Future<Void> start() {
    serve(CreateTopic.class, topics::create);
    serve(AddPartitions.class, topics::addPartitions);
    serve(ChangeSettings.class, topics::changeSettings);
    serve(DeleteTopic.class, topics::delete);
    serve(OpenTransactionsLog.class, (revision, request) -> upkeep.openTransactionsLog(revision));
    serve(ControllerRequest.SwapPipe.class, PipeRules::swap);
    serve(CatchUp.class, (revision, request) -> revision.members().version());
    serve(ReserveProducerIds.class, Controller::reserve);
    servePlacing(ProposeInSync.class, ProposeInSync::partition, Elections::consider);
    servePlacing(ElectLeader.class, ElectLeader::partition, Elections::onRequest);
    servePlacing(MovePartition.class, MovePartition::partition, Moves::onRequest);
    serve(
        RemoveNode.class,
        (revision, request) -> {
          Moves.onRequest(revision, request);
          return request.node();
        });
    serveAccess();
    parts.view().watch(loop, this::review);
    parts.presence().onChange(() -> loop.execute(this::review));
    loop.every(REVIEW_MS, this::review);
    return courier.open().onSuccess(unused -> review());
  }

  private void serveAccess() {
    serve(
        ChangeUser.class,
        (revision, request) -> AccessRules.changeUser(revision, request, loop.nowMs()));
    serve(AddAcl.class, AccessRules::addAcl);
    serve(RemoveAcls.class, AccessRules::removeAcls);
    serve(LogIn.class, (revision, request) -> AccessRules.logIn(revision, request, loop.nowMs()));
    serve(
        LogOut.class,
        (revision, request) ->
            AccessRules.logOut(revision, login -> login.digest().equals(request.digest())));
  }

  private <R, Q extends ControllerRequest<R>> void serve(
      Class<Q> type, BiFunction<Revision, Q, R> rule) {
    courier.serve(type, request -> decisions.submit(revision -> rule.apply(revision, request)));
  }

  private <Q extends ControllerRequest<Placement>> void servePlacing(
      Class<Q> type, Function<Q, PartitionId> partition, BiConsumer<Revision, Q> rule) {
    this.<Placement, Q>serve(
        type,
        (revision, request) -> {
          rule.accept(revision, request);
          return revision.placement(partition.apply(request));
        });
  }

  private static Long reserve(Revision revision, ReserveProducerIds request) {
    long first = revision.members().nextProducerId();
    revision.apply(new Change.ProducerIdsReserved(first + request.count()));
    return first;
  }

  private void review() {
    if (reviewWaits || !decisions.isInCharge()) {
      return;
    }
    reviewWaits = true;
    decisions
        .submit(
            revision -> {
              reviewWaits = false;
              return upkeep.review(
                  revision, parts.presence().alive(), parts.presence().gone(), loop.steadyMs());
            })
        .onFailure(unused -> reviewWaits = false)
        .onSuccess(
            reviewed -> {
              // Until then this node may pass for its previous run, and ask verticles that are not
              // there yet. Within a node, an answer is awaited for ever.
              if (reviewed.answer()) {
                comparisons.begin();
              }
            });
  }
}
