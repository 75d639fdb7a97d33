package dev.millrace.transaction;

import dev.millrace.coordinator.InMemoryShardHost;
import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.coordinator.Responder;
import dev.millrace.model.BrokerException;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * A coordinator with a fake clock and a log in memory. As in a real shard, responses and markers
 * wait until the records stored before them are committed.
 */
final class TransactionCoordinatorFixture extends InMemoryShardHost<TransactionLogRecord>
    implements TransactionEffects {
  static final int MAX_TIMEOUT_MS = 60_000;
  static final long EXPIRY_MS = 600_000;

  /** The decisions whose markers may be sent. */
  final List<TransactionDecision> decisions = new ArrayList<>();

  TransactionCoordinator coordinator;
  MemoryQuota quota;
  int coordinatorEpoch;

  private final TransactionLimits limits;
  private final List<Runnable> awaitingCommit = new ArrayList<>();
  private int committed;
  private long nextProducerId = 100;

  TransactionCoordinatorFixture(long maxBytes) {
    super(new TransactionLogFormat());
    limits = new TransactionLimits(MAX_TIMEOUT_MS, EXPIRY_MS, maxBytes);
    reload();
  }

  @Override
  public long position() {
    return log.size();
  }

  @Override
  public void writeMarkers(TransactionDecision decision) {
    awaitingCommit.add(() -> decisions.add(decision));
  }

  @Override
  public void report(String text) {}

  long spareProducerId() {
    return nextProducerId++;
  }

  /** Never completes if the coordinator crashes first. */
  <R> Future<R> invoke(BiConsumer<TransactionCoordinator, Responder<R>> call) {
    Promise<R> caller = Promise.promise();
    Responder<R> responder =
        new Responder<>() {
          @Override
          public void respond(R value) {
            awaitingCommit.add(() -> caller.complete(value));
          }

          @Override
          public void fail(BrokerException error) {
            awaitingCommit.add(() -> caller.fail(error));
          }
        };
    int stored = log.size();
    try {
      call.accept(coordinator, responder);
    } catch (BrokerException error) {
      if (log.size() != stored) {
        throw new AssertionError("A call that throws must store nothing", error);
      }
      responder.fail(error);
    }
    return caller.future();
  }

  void commit() {
    committed = log.size();
    List<Runnable> due = List.copyOf(awaitingCommit);
    awaitingCommit.clear();
    due.forEach(Runnable::run);
  }

  /** Loses what is not committed. */
  void crash() {
    log.subList(committed, log.size()).clear();
    reload();
  }

  /** A new coordinator, whose log has all that was stored, committed or not. */
  void reload() {
    reload(shard -> compacted().forEach(shard::replay));
  }

  void reloadWithout(int fromIndex, int toIndex) {
    reload(shard -> replayWithout(fromIndex, toIndex, shard));
  }

  private void reload(Consumer<TransactionCoordinator> replay) {
    committed = log.size();
    awaitingCommit.clear();
    decisions.clear();
    coordinatorEpoch++;
    quota = new MemoryQuota(limits.maxBytes(), "transactions.max-bytes");
    coordinator = new TransactionCoordinator(limits, this, quota, this);
    replay.accept(coordinator);
    coordinator.onLoaded();
  }

  /** Begins with an id whose epochs are nearly used up. */
  void seed(String id, ProducerIdAndEpoch producer) {
    store(
        new TransactionLogRecord(
            id, TransactionMetadata.empty(producer, null, MAX_TIMEOUT_MS, wallMs())));
    reload();
  }

  void advanceTime(long ms) {
    advanceClock(ms);
    coordinator.tick();
  }
}
