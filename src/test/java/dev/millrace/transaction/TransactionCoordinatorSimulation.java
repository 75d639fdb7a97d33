package dev.millrace.transaction;

import static dev.millrace.coordinator.MemoryQuotas.usedBytes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.Responder;
import dev.millrace.model.BrokerException;
import dev.millrace.model.PartitionId;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;
import dev.millrace.transaction.api.TransactionRequest.AddToTxn;
import dev.millrace.transaction.api.TransactionRequest.AddToTxnResult;
import dev.millrace.transaction.api.TransactionRequest.EndTxn;
import dev.millrace.transaction.api.TransactionRequest.InitProducerId;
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
final class TransactionCoordinatorSimulation {
  private static final int PARTICIPANTS = 3;
  private static final int TIMEOUT_MS = 4_000;

  /** What a producer knows of one of its transactions. */
  private static final class Attempt {
    final Set<Integer> written = new HashSet<>();
    boolean requestedCommit;
    Boolean acknowledgedCommit;
  }

  final Set<String> seen = new TreeSet<>();

  private final Random random;
  private final TransactionCoordinatorFixture fixture =
      new TransactionCoordinatorFixture(Long.MAX_VALUE);
  private final List<FakeParticipant> participants =
      Stream.generate(FakeParticipant::new).limit(PARTICIPANTS).toList();
  private final List<Producer> producers =
      List.of(new Producer("a"), new Producer("a"), new Producer("b"));
  private final List<Runnable> network = new ArrayList<>();
  private final List<Runnable> delayed = new ArrayList<>();
  private final List<Attempt> attempts = new ArrayList<>();
  private final Map<TransactionDecision, Set<PartitionId>> unmarked = new LinkedHashMap<>();
  private final Map<ProducerIdAndEpoch, Producer> holders = new HashMap<>();
  private boolean isNetworkReliable;

  TransactionCoordinatorSimulation(long seed) {
    random = new Random(seed);
    fixture.seed(
        "a", new ProducerIdAndEpoch(1, (short) (Short.MAX_VALUE - 1 - random.nextInt(20))));
    fixture.seed("b", new ProducerIdAndEpoch(2, (short) (Short.MAX_VALUE - 1 - random.nextInt(5))));
  }

  void run(int steps) {
    for (int step = 0; step < steps; step++) {
      int roll = random.nextInt(200);
      if (roll < 40) {
        producers.get(random.nextInt(producers.size())).act();
      } else if (roll < 194) {
        work();
      } else if (roll < 197) {
        deliverOne(delayed);
      } else if (roll < 199) {
        fixture.advanceTime(random.nextInt(TIMEOUT_MS / 2));
      } else {
        crash();
      }
    }
    settle();
    check();
  }

  private void work() {
    if (random.nextBoolean()) {
      fixture.commit();
    }
    fixture.decisions.forEach(
        decision ->
            unmarked.put(decision, new LinkedHashSet<>(decision.participants().partitions())));
    fixture.decisions.clear();
    if (network.isEmpty()) {
      List.copyOf(unmarked.keySet()).forEach(this::sendMarkers);
    }
    deliverOne(network);
  }

  private void sendMarkers(TransactionDecision decision) {
    Set<PartitionId> missing = unmarked.get(decision);
    int coordinatorEpoch = fixture.coordinatorEpoch;
    for (PartitionId part : missing) {
      send(
          () -> {
            participants.get(part.index()).writeMarker(decision);
            if (coordinatorEpoch == fixture.coordinatorEpoch) {
              missing.remove(part);
            }
          });
    }
    if (missing.isEmpty()) {
      unmarked.remove(decision);
      fixture.coordinator.onMarkersWritten(decision);
    }
  }

  private void crash() {
    note(unmarked.isEmpty() ? "crash" : "crash with markers on their way");
    unmarked.clear();
    if (random.nextBoolean()) {
      fixture.crash();
    } else {
      fixture.reload();
    }
  }

  private void send(Runnable message) {
    int roll = isNetworkReliable ? 99 : random.nextInt(100);
    if (roll < 20) {
      delayed.add(message);
    }
    if (roll >= 5) {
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
    isNetworkReliable = true;
    network.addAll(delayed);
    for (int round = 0; round < 4; round++) {
      do {
        fixture.commit();
        work();
      } while (!network.isEmpty() || !unmarked.isEmpty());
      fixture.advanceTime(TransactionCoordinatorFixture.MAX_TIMEOUT_MS);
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
      if (attempt.acknowledgedCommit != null) {
        outcomes.add(attempt.acknowledgedCommit);
      }
      if (!attempt.requestedCommit) {
        outcomes.add(false);
      }
      assertThat(outcomes)
          .as("the outcomes of transaction %d", number)
          .hasSize(1)
          .doesNotContainNull();
      note(outcomes.contains(true) ? "commit" : "abort");
    }
    fixture.advanceTime(TransactionCoordinatorFixture.EXPIRY_MS);
    assertThat(usedBytes(fixture.quota)).as("memory after expiry").isZero();
  }

  private void note(String event) {
    seen.add(event);
  }

  private <R> void call(
      BiConsumer<TransactionCoordinator, Responder<R>> call, Handler<AsyncResult<R>> then) {
    send(() -> fixture.invoke(call).onComplete(then));
  }

  /** Retries each request until it has a response, and ignores stale responses. */
  private final class Producer {
    final String id;
    ProducerIdAndEpoch epoch;
    int number;
    int generation;
    int unwritten;
    boolean isEnding;
    boolean isResuming;

    Producer(String id) {
      this.id = id;
    }

    void act() {
      if (epoch == null ? random.nextInt(4) == 0 : isResuming) {
        var request = new InitProducerId(id, TIMEOUT_MS, epoch, fixture.spareProducerId());
        int sentGeneration = generation;
        TransactionCoordinatorSimulation.this.<ProducerIdAndEpoch>call(
            (it, responder) -> it.initProducerId(request, responder),
            response -> onEpoch(sentGeneration, response));
      } else if (epoch != null && (isEnding || unwritten == 0)) {
        end();
      } else if (epoch != null) {
        write();
      }
    }

    void write() {
      int index = random.nextInt(PARTICIPANTS);
      var parts = TransactionParticipants.of(List.of(new PartitionId(new UUID(0, 0), index)));
      var request = new AddToTxn(id, epoch, parts, true);
      int transaction = number;
      int sentGeneration = generation;
      TransactionCoordinatorSimulation.this.<AddToTxnResult>call(
          (it, responder) -> responder.respond(it.addToTxn(request)),
          response -> {
            if (response.succeeded()) {
              send(
                  () ->
                      onWritten(
                          sentGeneration,
                          transaction,
                          index,
                          participants
                              .get(index)
                              .write(
                                  request.producer().id(),
                                  response.result().position(),
                                  transaction)));
            } else if (sentGeneration == generation
                && !BrokerException.of(response.cause()).code().isRetriable()) {
              unwritten = 0;
              isResuming = !isEnding && random.nextBoolean();
              isEnding = true;
            }
          });
    }

    void onWritten(int sentGeneration, int transaction, int index, boolean isStored) {
      if (!isStored) {
        note("late write refused");
        return;
      }
      attempts.get(transaction).written.add(index);
      unwritten -= sentGeneration == generation && unwritten > 0 ? 1 : 0;
    }

    void end() {
      Attempt attempt = attempts.get(number);
      if (!isEnding) {
        isEnding = true;
        attempt.requestedCommit = random.nextInt(4) > 0;
      }
      var request = new EndTxn(id, epoch, attempt.requestedCommit, true, fixture.spareProducerId());
      int sentGeneration = generation;
      TransactionCoordinatorSimulation.this.<ProducerIdAndEpoch>call(
          (it, responder) -> it.endTxn(request, responder),
          response -> {
            if (response.succeeded()) {
              attempt.acknowledgedCommit = request.commits();
            }
            onEpoch(sentGeneration, response);
          });
    }

    void onEpoch(int sentGeneration, AsyncResult<ProducerIdAndEpoch> response) {
      if (sentGeneration != generation
          || (response.failed() && BrokerException.of(response.cause()).code().isRetriable())) {
        return;
      }
      generation++;
      epoch = response.result();
      isEnding = false;
      isResuming = false;
      if (response.failed()) {
        note(BrokerException.of(response.cause()).code().name());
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
