package dev.millrace.transaction;

import static dev.millrace.coordinator.MemoryQuotas.usedBytes;
import static dev.millrace.model.ErrorCode.CONCURRENT_TRANSACTIONS;
import static dev.millrace.model.ErrorCode.COORDINATOR_NOT_AVAILABLE;
import static dev.millrace.model.ErrorCode.INVALID_GROUP_ID;
import static dev.millrace.model.ErrorCode.INVALID_PRODUCER_ID_MAPPING;
import static dev.millrace.model.ErrorCode.INVALID_REQUEST;
import static dev.millrace.model.ErrorCode.POLICY_VIOLATION;
import static dev.millrace.model.ErrorCode.PRODUCER_FENCED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.Responder;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;
import dev.millrace.transaction.api.TransactionPhase;
import dev.millrace.transaction.api.TransactionRequest.AddToTxn;
import dev.millrace.transaction.api.TransactionRequest.AddToTxnResult;
import dev.millrace.transaction.api.TransactionRequest.DescribeTransaction;
import dev.millrace.transaction.api.TransactionRequest.EndTxn;
import dev.millrace.transaction.api.TransactionRequest.InitProducerId;
import io.vertx.core.Future;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules that need a clock, a crash or a slow marker. The conformance cases hold the others. */
class TransactionCoordinatorTest {
  private static final String ID = "id";
  private static final int TIMEOUT_MS = 10_000;
  private static final TransactionParticipants PARTICIPANTS =
      partitions(2).with(TransactionParticipants.ofGroup("g"));
  private static final ProducerIdAndEpoch LAST =
      new ProducerIdAndEpoch(7, (short) (Short.MAX_VALUE - 1));

  private TransactionCoordinatorFixture fixture = new TransactionCoordinatorFixture(Long.MAX_VALUE);

  @Test
  void endTxnRespondsOnceItsMarkersAreWritten() {
    ProducerIdAndEpoch producer = open();
    Future<ProducerIdAndEpoch> ended = end(producer, true);
    assertThat(ended.isComplete()).isFalse();

    TransactionDecision decision = writeMarkers();

    assertThat(ended.result()).isEqualTo(producer.nextEpoch());
    assertThat(decision)
        .isEqualTo(new TransactionDecision(ID, producer.nextEpoch(), true, 2, PARTICIPANTS));
  }

  @Test
  void slowMarkersDelayTheNextTransactionButNotTheResponse() {
    Future<ProducerIdAndEpoch> ended = end(open(), true);
    pass(TransactionStateMachine.MARKER_WAIT_MS);
    ProducerIdAndEpoch next = ended.result();

    assertRejected(CONCURRENT_TRANSACTIONS, addToTxn(next, PARTICIPANTS));
    Future<ProducerIdAndEpoch> successor = init(null);
    pass(10 * TransactionCoordinatorFixture.EXPIRY_MS);
    assertRejected(CONCURRENT_TRANSACTIONS, successor);

    TransactionDecision decision = writeMarkers();
    assertThat(addToTxn(next, PARTICIPANTS).result().position()).isGreaterThan(decision.position());
  }

  @Test
  void aNewCoordinatorSendsTheSameMarkersUntilTheCompletionIsStored() {
    end(open(), true);
    TransactionDecision decision = writeMarkers();

    fixture.crash();
    fixture.commit();
    assertThat(writeMarkers()).isEqualTo(decision);

    pass(TransactionStateMachine.STORE_COMPLETION_MS);
    fixture.crash();
    fixture.commit();
    assertThat(fixture.decisions).isEmpty();
    assertThat(phase()).isEqualTo(TransactionPhase.COMPLETE_COMMIT);
  }

  @Test
  void aTransactionWhoseDecisionMayBeLostIsNeitherAbortedNorServed() {
    ProducerIdAndEpoch producer = open();
    end(producer, true);

    fixture.reloadWithout(fixture.log.size() - 1, fixture.log.size());
    pass(2 * TIMEOUT_MS);

    assertThat(fixture.decisions).isEmpty();
    assertRejected(COORDINATOR_NOT_AVAILABLE, init(null));
    assertRejected(COORDINATOR_NOT_AVAILABLE, end(producer, false));
  }

  @Test
  void anIdThatWasWrittenAfterALossGoesOn() {
    ProducerIdAndEpoch producer = open();

    fixture.reloadWithout(0, 1);
    end(producer, true);

    assertThat(writeMarkers().commits()).isTrue();
  }

  @Test
  void aBusyProducerCostsTwoRecordsATransaction() {
    ProducerIdAndEpoch producer = init(null).result();
    for (int n = 0; n < 10; n++) {
      addToTxn(producer, PARTICIPANTS);
      addToTxn(producer, PARTICIPANTS);
      Future<ProducerIdAndEpoch> ended = end(producer, true);
      writeMarkers();
      producer = ended.result();
    }
    assertThat(fixture.log).hasSize(1 + 2 * 10);
  }

  @Test
  void theTimeoutRunsFromTheFirstParticipantUnderAnyCoordinator() {
    ProducerIdAndEpoch producer = open();
    pass(TIMEOUT_MS / 2);
    addToTxn(producer, partitions(3));
    fixture.crash();

    pass(TIMEOUT_MS / 2 - 1);
    assertThat(phase()).isEqualTo(TransactionPhase.ONGOING);
    pass(1);

    assertThat(writeMarkers().commits()).isFalse();
    assertRejected(PRODUCER_FENCED, addToTxn(producer, PARTICIPANTS));
    assertRejected(PRODUCER_FENCED, end(producer, true));
    assertThat(end(producer, false).result()).isEqualTo(producer.nextEpoch());
  }

  @Test
  void aNewProducerFencesAtOnceAndStartsWhenTheAbortIsDone() {
    ProducerIdAndEpoch zombie = open();
    Future<ProducerIdAndEpoch> successor = init(null);
    assertRejected(PRODUCER_FENCED, end(zombie, false));
    assertRejected(PRODUCER_FENCED, init(zombie));
    assertThat(successor.isComplete()).isFalse();

    assertThat(writeMarkers().producer()).isEqualTo(zombie.nextEpoch());

    assertThat(successor.result()).isEqualTo(zombie.nextEpoch().nextEpoch());
  }

  @Test
  void theLastEpochsMarkersNameTheOldIdAndItsRetryGetsTheSameNewOne() {
    fixture.seed(ID, LAST);
    addToTxn(LAST, PARTICIPANTS);
    end(LAST, true);
    fixture.crash();
    Future<ProducerIdAndEpoch> retried = end(LAST, true);

    assertThat(writeMarkers().producer()).isEqualTo(new ProducerIdAndEpoch(7, Short.MAX_VALUE));

    assertThat(retried.result()).isEqualTo(new ProducerIdAndEpoch(100, (short) 0));
    assertThat(end(LAST, true).result()).isEqualTo(retried.result());
    addToTxn(retried.result(), PARTICIPANTS);
    assertRejected(INVALID_PRODUCER_ID_MAPPING, end(LAST, true));
  }

  @ParameterizedTest
  @ValueSource(strings = {"abort", "resume", "replace"})
  void aTimeoutInTheLastEpochLeadsToANewId(String way) {
    fixture.seed(ID, LAST);
    addToTxn(LAST, PARTICIPANTS);
    pass(TransactionCoordinatorFixture.MAX_TIMEOUT_MS);
    ProducerIdAndEpoch marked = writeMarkers().producer();
    assertRejected(PRODUCER_FENCED, addToTxn(marked, PARTICIPANTS));

    Future<ProducerIdAndEpoch> next =
        way.equals("abort") ? end(LAST, false) : init(way.equals("resume") ? LAST : null);

    assertThat(next.result()).isEqualTo(new ProducerIdAndEpoch(100, (short) 0));
  }

  @Test
  void anIdleIdExpiresAndItsProducerCanStartAfresh() {
    Future<ProducerIdAndEpoch> ended = end(open(), true);
    writeMarkers();
    pass(TransactionCoordinatorFixture.EXPIRY_MS - 1);
    assertThat(phase()).isEqualTo(TransactionPhase.COMPLETE_COMMIT);

    pass(1);
    assertThat(usedBytes(fixture.quota)).isZero();
    fixture.crash();

    assertThat(fixture.coordinator.list()).isEmpty();
    assertRejected(INVALID_PRODUCER_ID_MAPPING, addToTxn(ended.result(), PARTICIPANTS));
    ProducerIdAndEpoch fresh = init(ended.result()).result();
    assertThat(fresh.id()).isNotEqualTo(ended.result().id());
    assertThat(init(ended.result()).result()).isEqualTo(fresh);
  }

  @Test
  void idsAndParticipantsAreBounded() {
    ProducerIdAndEpoch producer = open();
    assertRejected(
        POLICY_VIOLATION, addToTxn(producer, partitions(TransactionLimits.MAX_PARTITIONS + 1)));
    assertRejected(
        INVALID_GROUP_ID, addToTxn(producer, TransactionParticipants.ofGroup("g".repeat(1025))));
    for (int n = 1; n < TransactionLimits.MAX_GROUPS; n++) {
      assertThat(addToTxn(producer, TransactionParticipants.ofGroup("g" + n)).succeeded()).isTrue();
    }
    assertRejected(
        POLICY_VIOLATION, addToTxn(producer, TransactionParticipants.ofGroup("one more")));
    assertRejected(
        INVALID_REQUEST,
        call((it, responder) -> it.describe(new DescribeTransaction("i".repeat(1025)))));
  }

  @Test
  void whenMemoryIsFullTransactionsStillEnd() {
    fixture = new TransactionCoordinatorFixture(1000);
    ProducerIdAndEpoch producer = open();

    assertRejected(POLICY_VIOLATION, addToTxn(producer, partitions(20)));
    assertRejected(
        POLICY_VIOLATION,
        this.<ProducerIdAndEpoch>call(
            (it, responder) ->
                it.initProducerId(new InitProducerId("other", 1, null, 1), responder)));
    end(producer, true);
    assertThat(writeMarkers().participants()).isEqualTo(PARTICIPANTS);
  }

  private static TransactionParticipants partitions(int count) {
    return TransactionParticipants.of(
        IntStream.range(0, count).mapToObj(n -> new PartitionId(new UUID(1, 2), n)).toList());
  }

  private ProducerIdAndEpoch open() {
    ProducerIdAndEpoch producer = init(null).result();
    assertThat(addToTxn(producer, PARTICIPANTS).succeeded()).isTrue();
    return producer;
  }

  private Future<ProducerIdAndEpoch> init(ProducerIdAndEpoch current) {
    return call(
        (it, responder) ->
            it.initProducerId(
                new InitProducerId(ID, TIMEOUT_MS, current, fixture.spareProducerId()), responder));
  }

  private Future<AddToTxnResult> addToTxn(
      ProducerIdAndEpoch producer, TransactionParticipants participants) {
    return call(
        (it, responder) ->
            responder.respond(it.addToTxn(new AddToTxn(ID, producer, participants, true))));
  }

  private Future<ProducerIdAndEpoch> end(ProducerIdAndEpoch producer, boolean commits) {
    return call(
        (it, responder) ->
            it.endTxn(
                new EndTxn(ID, producer, commits, true, fixture.spareProducerId()), responder));
  }

  private <R> Future<R> call(BiConsumer<TransactionCoordinator, Responder<R>> call) {
    Future<R> response = fixture.invoke(call);
    fixture.commit();
    return response;
  }

  private TransactionDecision writeMarkers() {
    assertThat(fixture.decisions).hasSize(1);
    TransactionDecision decision = fixture.decisions.remove(0);
    fixture.coordinator.onMarkersWritten(decision);
    fixture.commit();
    return decision;
  }

  private void pass(long ms) {
    fixture.advanceTime(ms);
    fixture.commit();
  }

  private TransactionPhase phase() {
    return fixture.coordinator.describe(new DescribeTransaction(ID)).phase();
  }

  private static void assertRejected(ErrorCode code, Future<?> response) {
    assertThat(response.cause())
        .isInstanceOfSatisfying(BrokerException.class, it -> assertThat(it.code()).isEqualTo(code));
  }
}
