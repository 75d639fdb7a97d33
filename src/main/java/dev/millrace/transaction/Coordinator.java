package dev.millrace.transaction;

import static java.util.Objects.requireNonNull;

import dev.millrace.bus.Clock;
import dev.millrace.coordinator.Alarms;
import dev.millrace.coordinator.Machine;
import dev.millrace.coordinator.Quota;
import dev.millrace.coordinator.Reply;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.transaction.api.Overview;
import dev.millrace.transaction.api.ProducerEpoch;
import dev.millrace.transaction.api.TransactionRequest;
import dev.millrace.transaction.api.TransactionRequest.Describe;
import dev.millrace.transaction.api.TransactionRequest.End;
import dev.millrace.transaction.api.TransactionRequest.Enlist;
import dev.millrace.transaction.api.TransactionRequest.Enlisted;
import dev.millrace.transaction.api.TransactionRequest.Init;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The transactional ids of one partition of the coordinator's log. A call that throws a {@link
 * Refusal} has stored nothing.
 */
final class Coordinator implements Machine<Entry> {
  private final World world;
  private final Map<String, TransactionalId> ids = new TreeMap<>();

  Coordinator(Rules rules, Clock clock, Quota quota, Outbox outbox) {
    world = new World(rules, clock, new Alarms(clock), quota, outbox);
  }

  /** Each id comes once, with its last standing. */
  @Override
  public void load(Entry entry) {
    add(entry.transactionalId(), requireNonNull(entry.standing()));
  }

  @Override
  public void start() {
    ids.values().forEach(TransactionalId::resume);
  }

  @Override
  public void tick() {
    world.alarms().ringDue();
  }

  @Override
  public long nextDueMs() {
    return world.alarms().nextDueMs();
  }

  void init(Init request, Reply<ProducerEpoch> reply) {
    String name = request.transactionalId();
    Rules.checkId(name);
    world.rules().checkTimeout(request.timeoutMs());
    TransactionalId known = ids.get(name);
    if (known != null) {
      known.init(request, reply);
      return;
    }
    // A producer whose id has expired starts afresh, whatever epoch it names.
    ProducerEpoch producer = Standing.fresh(request.spareId());
    var first =
        Standing.empty(producer, request.current(), request.timeoutMs(), world.clock().wallMs());
    world.quota().require(first.bytes(name), ErrorCode.POLICY_VIOLATION);
    add(name, first).store(first);
    reply.answer(producer);
  }

  Enlisted enlist(Enlist request) {
    return require(request, ErrorCode.INVALID_PRODUCER_ID_MAPPING).enlist(request);
  }

  void end(End request, Reply<ProducerEpoch> reply) {
    require(request, ErrorCode.INVALID_PRODUCER_ID_MAPPING).end(request, reply);
  }

  /** Every part has the decision's marker. */
  void delivered(Decision decision) {
    requireNonNull(ids.get(decision.transactionalId())).complete();
  }

  Overview describe(Describe request) {
    return require(request, ErrorCode.TRANSACTIONAL_ID_NOT_FOUND).overview();
  }

  List<Overview> list() {
    return ids.values().stream().map(TransactionalId::overview).toList();
  }

  private TransactionalId add(String name, Standing standing) {
    var id = new TransactionalId(name, standing, world, () -> ids.remove(name));
    ids.put(name, id);
    return id;
  }

  private TransactionalId require(TransactionRequest<?> request, ErrorCode ifUnknown) {
    Rules.checkId(request.transactionalId());
    TransactionalId id = ids.get(request.transactionalId());
    if (id == null) {
      throw new Refusal(
          ifUnknown,
          "The transactional id '%s' is unknown, or has expired"
              .formatted(request.transactionalId()));
    }
    return id;
  }
}
