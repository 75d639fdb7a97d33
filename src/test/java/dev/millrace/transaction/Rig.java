package dev.millrace.transaction;

import dev.millrace.coordinator.MemoryShard;
import dev.millrace.coordinator.Quota;
import dev.millrace.coordinator.Reply;
import dev.millrace.model.Refusal;
import dev.millrace.transaction.api.ProducerEpoch;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * A coordinator with a clock and a log in memory. As in a shard, answers and markers wait until
 * what was stored before them is committed.
 */
final class Rig extends MemoryShard<Entry> implements Outbox {
  static final int MAX_TIMEOUT_MS = 60_000;
  static final long EXPIRY_MS = 600_000;

  /** The decisions whose markers may leave. */
  final List<Decision> decisions = new ArrayList<>();

  Coordinator coordinator;
  Quota quota;
  int tenure;

  private final Rules rules;
  private final List<Runnable> held = new ArrayList<>();
  private int committed;
  private long nextProducerId = 100;

  Rig(long maxBytes) {
    super(new EntryLayout());
    rules = new Rules(MAX_TIMEOUT_MS, EXPIRY_MS, maxBytes);
    reload();
  }

  @Override
  public long position() {
    return log.size();
  }

  @Override
  public void deliver(Decision decision) {
    held.add(() -> decisions.add(decision));
  }

  @Override
  public void report(String text) {}

  long spareId() {
    return nextProducerId++;
  }

  /** Stays open for ever if the coordinator crashes first. */
  <R> Future<R> ask(BiConsumer<Coordinator, Reply<R>> call) {
    Promise<R> asker = Promise.promise();
    Reply<R> reply =
        new Reply<>() {
          @Override
          public void answer(R value) {
            held.add(() -> asker.complete(value));
          }

          @Override
          public void refuse(Refusal why) {
            held.add(() -> asker.fail(why));
          }
        };
    int stored = log.size();
    try {
      call.accept(coordinator, reply);
    } catch (Refusal refusal) {
      if (log.size() != stored) {
        throw new AssertionError("A call that throws must store nothing", refusal);
      }
      reply.refuse(refusal);
    }
    return asker.future();
  }

  void commit() {
    committed = log.size();
    List<Runnable> due = List.copyOf(held);
    held.clear();
    due.forEach(Runnable::run);
  }

  /** Loses what is not committed. */
  void crash() {
    log.subList(committed, log.size()).clear();
    reload();
  }

  /** A new coordinator, whose log has all that was stored, committed or not. */
  void reload() {
    committed = log.size();
    held.clear();
    decisions.clear();
    tenure++;
    quota = new Quota(rules.maxBytes(), "transactions.max-bytes");
    coordinator = new Coordinator(rules, this, quota, this);
    compacted().forEach(coordinator::load);
    coordinator.start();
  }

  /** Begins with an id whose epochs are nearly used up. */
  void seed(String id, ProducerEpoch producer) {
    store(new Entry(id, Standing.empty(producer, null, MAX_TIMEOUT_MS, wallMs())));
    reload();
  }

  void pass(long ms) {
    moveClock(ms);
    coordinator.tick();
  }
}
