package dev.millrace.transaction;

import static dev.millrace.coordinator.Quotas.usedBytes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.Reply;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.transaction.api.Parts;
import dev.millrace.transaction.api.ProducerEpoch;
import dev.millrace.transaction.api.TransactionRequest.End;
import dev.millrace.transaction.api.TransactionRequest.Enlist;
import dev.millrace.transaction.api.TransactionRequest.Enlisted;
import dev.millrace.transaction.api.TransactionRequest.Init;
import io.vertx.core.AsyncResult;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Producers that fight over two ids, under a coordinator that crashes. Requests, writes and markers
 * are lost, repeated and late.
 */
final class CoordinatorSimulation {
  private static final int PARTICIPANTS = 3;
  private static final int TIMEOUT_MS = 4_000;

  /** What a producer knows of one of its transactions. */
  private static final class Attempt {
    final Set<Integer> written = new HashSet<>();
    boolean askedToCommit;
    Boolean toldCommitted;
  }

  final Set<String> seen = new TreeSet<>();

  private final Random random;
  private final Rig rig = new Rig(Long.MAX_VALUE);
  private final List<Participant> participants =
      Stream.generate(Participant::new).limit(PARTICIPANTS).toList();
  private final List<Producer> producers =
      List.of(new Producer("a"), new Producer("a"), new Producer("b"));
  private final List<Runnable> network = new ArrayList<>();
  private final List<Runnable> delayed = new ArrayList<>();
  private final List<Attempt> attempts = new ArrayList<>();
  private final Map<Decision, Set<PartitionId>> unmarked = new LinkedHashMap<>();
  private final Map<ProducerEpoch, Producer> holders = new HashMap<>();
  private boolean isCalm;

  CoordinatorSimulation(long seed) {
    random = new Random(seed);
    rig.seed("a", new ProducerEpoch(1, (short) (Short.MAX_VALUE - 1 - random.nextInt(20))));
    rig.seed("b", new ProducerEpoch(2, (short) (Short.MAX_VALUE - 1 - random.nextInt(5))));
  }

  void run(int steps) {
    for (int step = 0; step < steps; step++) {
      int dice = random.nextInt(200);
      if (dice < 40) {
        producers.get(random.nextInt(producers.size())).act();
      } else if (dice < 194) {
        work();
      } else if (dice < 197) {
        deliverOne(delayed);
      } else if (dice < 199) {
        rig.pass(random.nextInt(TIMEOUT_MS / 2));
      } else {
        crash();
      }
    }
    settle();
    check();
  }

  private void work() {
    if (random.nextBoolean()) {
      rig.commit();
    }
    rig.decisions.forEach(
        decision -> unmarked.put(decision, new LinkedHashSet<>(decision.parts().partitions())));
    rig.decisions.clear();
    if (network.isEmpty()) {
      List.copyOf(unmarked.keySet()).forEach(this::sendMarkers);
    }
    deliverOne(network);
  }

  private void sendMarkers(Decision decision) {
    Set<PartitionId> missing = unmarked.get(decision);
    int tenure = rig.tenure;
    for (PartitionId part : missing) {
      send(
          () -> {
            participants.get(part.index()).mark(decision);
            if (tenure == rig.tenure) {
              missing.remove(part);
            }
          });
    }
    if (missing.isEmpty()) {
      unmarked.remove(decision);
      rig.coordinator.delivered(decision);
    }
  }

  private void crash() {
    note(unmarked.isEmpty() ? "crash" : "crash with markers on their way");
    unmarked.clear();
    if (random.nextBoolean()) {
      rig.crash();
    } else {
      rig.reload();
    }
  }

  private void send(Runnable message) {
    int dice = isCalm ? 99 : random.nextInt(100);
    if (dice < 20) {
      delayed.add(message);
    }
    if (dice >= 5) {
      network.add(message);
    }
  }

  private void deliverOne(List<Runnable> messages) {
    if (!messages.isEmpty()) {
      messages.remove(random.nextInt(messages.size())).run();
    }
  }

  /** The producers go quiet, and all that is late arrives. */
  private void settle() {
    isCalm = true;
    network.addAll(delayed);
    for (int round = 0; round < 4; round++) {
      do {
        rig.commit();
        work();
      } while (!network.isEmpty() || !unmarked.isEmpty());
      rig.pass(Rig.MAX_TIMEOUT_MS);
    }
  }

  private void check() {
    participants.forEach(each -> assertThat(each.open).as("transactions left open").isEmpty());
    for (int number = 0; number < attempts.size(); number++) {
      Attempt attempt = attempts.get(number);
      Set<Boolean> outcomes = new HashSet<>();
      for (int index = 0; index < PARTICIPANTS; index++) {
        Boolean outcome = participants.get(index).outcomes.get(number);
        if (outcome != null || attempt.written.contains(index)) {
          outcomes.add(outcome);
        }
      }
      if (attempt.toldCommitted != null) {
        outcomes.add(attempt.toldCommitted);
      }
      if (!attempt.askedToCommit) {
        outcomes.add(false);
      }
      assertThat(outcomes)
          .as("the outcomes of transaction %d", number)
          .hasSize(1)
          .doesNotContainNull();
      note(outcomes.contains(true) ? "commit" : "abort");
    }
    rig.pass(Rig.EXPIRY_MS);
    assertThat(usedBytes(rig.quota)).as("memory after expiry").isZero();
  }

  private void note(String event) {
    seen.add(event);
  }

  private <R> void ask(BiConsumer<Coordinator, Reply<R>> call, Handler<AsyncResult<R>> then) {
    send(() -> rig.ask(call).onComplete(then));
  }

  /** It repeats its step until that is answered, and ignores answers that are out of date. */
  private final class Producer {
    final String id;
    ProducerEpoch epoch;
    int number;
    int life;
    int unwritten;
    boolean isEnding;
    boolean isResuming;

    Producer(String id) {
      this.id = id;
    }

    void act() {
      if (epoch == null ? random.nextInt(4) == 0 : isResuming) {
        var request = new Init(id, TIMEOUT_MS, epoch, rig.spareId());
        int asked = life;
        CoordinatorSimulation.this.<ProducerEpoch>ask(
            (it, reply) -> it.init(request, reply), answer -> onEpoch(asked, answer));
      } else if (epoch != null && (isEnding || unwritten == 0)) {
        end();
      } else if (epoch != null) {
        write();
      }
    }

    void write() {
      int index = random.nextInt(PARTICIPANTS);
      var parts = Parts.of(List.of(new PartitionId(new UUID(0, 0), index)));
      var request = new Enlist(id, epoch, parts, true);
      int transaction = number;
      int asked = life;
      CoordinatorSimulation.this.<Enlisted>ask(
          (it, reply) -> reply.answer(it.enlist(request)),
          answer -> {
            if (answer.succeeded()) {
              send(
                  () ->
                      onWritten(
                          asked,
                          transaction,
                          index,
                          participants
                              .get(index)
                              .write(
                                  request.producer().id(),
                                  answer.result().position(),
                                  transaction)));
            } else if (asked == life && !Refusal.of(answer.cause()).code().passes()) {
              unwritten = 0;
              isResuming = !isEnding && random.nextBoolean();
              isEnding = true;
            }
          });
    }

    void onWritten(int asked, int transaction, int index, boolean isStored) {
      if (!isStored) {
        note("late write refused");
        return;
      }
      attempts.get(transaction).written.add(index);
      unwritten -= asked == life && unwritten > 0 ? 1 : 0;
    }

    void end() {
      Attempt attempt = attempts.get(number);
      if (!isEnding) {
        isEnding = true;
        attempt.askedToCommit = random.nextInt(4) > 0;
      }
      var request = new End(id, epoch, attempt.askedToCommit, true, rig.spareId());
      int asked = life;
      CoordinatorSimulation.this.<ProducerEpoch>ask(
          (it, reply) -> it.end(request, reply),
          answer -> {
            if (answer.succeeded()) {
              attempt.toldCommitted = request.commits();
            }
            onEpoch(asked, answer);
          });
    }

    void onEpoch(int asked, AsyncResult<ProducerEpoch> answer) {
      if (asked != life || (answer.failed() && Refusal.of(answer.cause()).code().passes())) {
        return;
      }
      life++;
      epoch = answer.result();
      isEnding = false;
      isResuming = false;
      if (answer.failed()) {
        note(Refusal.of(answer.cause()).code().name());
        return;
      }
      assertThat(holders.put(epoch, this)).as("an earlier holder of %s", epoch).isNull();
      note(epoch.epoch() == 0 ? "new producer id" : "new epoch");
      number = attempts.size();
      attempts.add(new Attempt());
      unwritten = 1 + random.nextInt(3);
    }
  }
}
