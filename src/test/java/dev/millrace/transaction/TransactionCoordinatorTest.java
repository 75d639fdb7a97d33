package dev.millrace.transaction;

import static dev.millrace.coordinator.MemoryQuotas.usedBytes;
import static dev.millrace.model.ErrorCode.CONCURRENT_TRANSACTIONS;
import static dev.millrace.model.ErrorCode.INVALID_GROUP_ID;
import static dev.millrace.model.ErrorCode.INVALID_PRODUCER_ID_MAPPING;
import static dev.millrace.model.ErrorCode.INVALID_REQUEST;
import static dev.millrace.model.ErrorCode.INVALID_TXN_STATE;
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
  private static final TransactionParticipants PARTS =
      partitions(2).with(TransactionParticipants.ofGroup("g"));
  private static final ProducerIdAndEpoch LAST =
      new ProducerIdAndEpoch(7, (short) (Short.MAX_VALUE - 1));

  private TransactionCoordinatorFixture fixture = new TransactionCoordinatorFixture(Long.MAX_VALUE);

  @Test
  void anEndIsAnsweredWhenItsMarkersHaveArrived() {
    ProducerIdAndEpoch producer = open();
    Future<ProducerIdAndEpoch> ended = end(producer, true);
    assertThat(ended.isComplete()).isFalse();

    TransactionDecision decision = deliver();

    assertThat(ended.result()).isEqualTo(producer.nextEpoch());
    assertThat(decision)
        .isEqualTo(new TransactionDecision(ID, producer.nextEpoch(), true, 2, PARTS));
  }

  @Test
  void slowMarkersHoldUpTheNextTransactionButNotTheAnswer() {
    Future<ProducerIdAndEpoch> ended = end(open(), true);
    pass(TransactionStateMachine.MARKER_WAIT_MS);
    ProducerIdAndEpoch next = ended.result();

    assertRefused(CONCURRENT_TRANSACTIONS, enlist(next, PARTS));
    Future<ProducerIdAndEpoch> rival = init(null);
    pass(10 * TransactionCoordinatorFixture.EXPIRY_MS);
    assertRefused(CONCURRENT_TRANSACTIONS, rival);

    TransactionDecision decision = deliver();
    assertThat(enlist(next, PARTS).result().position()).isGreaterThan(decision.position());
  }

  @Test
  void aNewCoordinatorSendsTheSameMarkersUntilTheCompletionIsStored() {
    end(open(), true);
    TransactionDecision decision = deliver();

    fixture.crash();
    fixture.commit();
    assertThat(deliver()).isEqualTo(decision);

    pass(TransactionStateMachine.STORE_COMPLETION_MS);
    fixture.crash();
    fixture.commit();
    assertThat(fixture.decisions).isEmpty();
    assertThat(phase()).isEqualTo(TransactionPhase.COMPLETE_COMMIT);
  }

  @Test
  void aBusyProducerCostsTwoRecordsATransaction() {
    ProducerIdAndEpoch producer = init(null).result();
    for (int n = 0; n < 10; n++) {
      enlist(producer, PARTS);
      enlist(producer, PARTS);
      Future<ProducerIdAndEpoch> ended = end(producer, true);
      deliver();
      producer = ended.result();
    }
    assertThat(fixture.log).hasSize(1 + 2 * 10);
  }

  @Test
  void theTimeoutRunsFromTheFirstPartWhoeverCoordinates() {
    ProducerIdAndEpoch producer = open();
    pass(TIMEOUT_MS / 2);
    enlist(producer, partitions(3));
    fixture.crash();

    pass(TIMEOUT_MS / 2 - 1);
    assertThat(phase()).isEqualTo(TransactionPhase.ONGOING);
    pass(1);

    assertThat(deliver().commits()).isFalse();
    assertRefused(PRODUCER_FENCED, enlist(producer, PARTS));
    assertRefused(INVALID_TXN_STATE, end(producer, true));
    assertThat(end(producer, false).result()).isEqualTo(producer.nextEpoch());
  }

  @Test
  void aRivalFencesAtOnceAndStartsWhenTheAbortIsDone() {
    ProducerIdAndEpoch zombie = open();
    Future<ProducerIdAndEpoch> rival = init(null);
    assertRefused(PRODUCER_FENCED, end(zombie, false));
    assertRefused(PRODUCER_FENCED, init(zombie));
    assertThat(rival.isComplete()).isFalse();

    assertThat(deliver().producer()).isEqualTo(zombie.nextEpoch());

    assertThat(rival.result()).isEqualTo(zombie.nextEpoch().nextEpoch());
  }

  @Test
  void theLastEpochsMarkersNameTheOldIdAndItsRetryGetsTheSameNewOne() {
    fixture.seed(ID, LAST);
    enlist(LAST, PARTS);
    end(LAST, true);
    fixture.crash();
    Future<ProducerIdAndEpoch> retried = end(LAST, true);

    assertThat(deliver().producer()).isEqualTo(new ProducerIdAndEpoch(7, Short.MAX_VALUE));

    assertThat(retried.result()).isEqualTo(new ProducerIdAndEpoch(100, (short) 0));
    assertThat(end(LAST, true).result()).isEqualTo(retried.result());
    enlist(retried.result(), PARTS);
    assertRefused(INVALID_PRODUCER_ID_MAPPING, end(LAST, true));
  }

  @ParameterizedTest
  @ValueSource(strings = {"abort", "resume", "replace"})
  void aTimeoutInTheLastEpochLeadsToANewId(String way) {
    fixture.seed(ID, LAST);
    enlist(LAST, PARTS);
    pass(TransactionCoordinatorFixture.MAX_TIMEOUT_MS);
    ProducerIdAndEpoch marked = deliver().producer();
    assertRefused(PRODUCER_FENCED, enlist(marked, PARTS));

    Future<ProducerIdAndEpoch> next =
        way.equals("abort") ? end(LAST, false) : init(way.equals("resume") ? LAST : null);

    assertThat(next.result()).isEqualTo(new ProducerIdAndEpoch(100, (short) 0));
  }

  @Test
  void anIdleIdExpiresAndItsProducerCanStartAfresh() {
    Future<ProducerIdAndEpoch> ended = end(open(), true);
    deliver();
    pass(TransactionCoordinatorFixture.EXPIRY_MS - 1);
    assertThat(phase()).isEqualTo(TransactionPhase.COMPLETE_COMMIT);

    pass(1);
    assertThat(usedBytes(fixture.quota)).isZero();
    fixture.crash();

    assertThat(fixture.coordinator.list()).isEmpty();
    assertRefused(INVALID_PRODUCER_ID_MAPPING, enlist(ended.result(), PARTS));
    ProducerIdAndEpoch fresh = init(ended.result()).result();
    assertThat(fresh.id()).isNotEqualTo(ended.result().id());
    assertThat(init(ended.result()).result()).isEqualTo(fresh);
  }

  @Test
  void idsAndPartsAreBounded() {
    ProducerIdAndEpoch producer = open();
    assertRefused(
        POLICY_VIOLATION, enlist(producer, partitions(TransactionLimits.MAX_PARTITIONS + 1)));
    assertRefused(
        INVALID_GROUP_ID, enlist(producer, TransactionParticipants.ofGroup("g".repeat(1025))));
    for (int n = 1; n < TransactionLimits.MAX_GROUPS; n++) {
      assertThat(enlist(producer, TransactionParticipants.ofGroup("g" + n)).succeeded()).isTrue();
    }
    assertRefused(POLICY_VIOLATION, enlist(producer, TransactionParticipants.ofGroup("one more")));
    assertRefused(
        INVALID_REQUEST,
        ask((it, reply) -> it.describe(new DescribeTransaction("i".repeat(1025)))));
  }

  @Test
  void whenMemoryIsFullTransactionsStillEnd() {
    fixture = new TransactionCoordinatorFixture(1000);
    ProducerIdAndEpoch producer = open();

    assertRefused(POLICY_VIOLATION, enlist(producer, partitions(20)));
    assertRefused(
        POLICY_VIOLATION,
        this.<ProducerIdAndEpoch>ask(
            (it, reply) -> it.initProducerId(new InitProducerId("other", 1, null, 1), reply)));
    end(producer, true);
    assertThat(deliver().participants()).isEqualTo(PARTS);
  }

  private static TransactionParticipants partitions(int count) {
    return TransactionParticipants.of(
        IntStream.range(0, count).mapToObj(n -> new PartitionId(new UUID(1, 2), n)).toList());
  }

  private ProducerIdAndEpoch open() {
    ProducerIdAndEpoch producer = init(null).result();
    assertThat(enlist(producer, PARTS).succeeded()).isTrue();
    return producer;
  }

  private Future<ProducerIdAndEpoch> init(ProducerIdAndEpoch current) {
    return ask(
        (it, reply) ->
            it.initProducerId(
                new InitProducerId(ID, TIMEOUT_MS, current, fixture.spareProducerId()), reply));
  }

  private Future<AddToTxnResult> enlist(
      ProducerIdAndEpoch producer, TransactionParticipants parts) {
    return ask((it, reply) -> reply.respond(it.addToTxn(new AddToTxn(ID, producer, parts, true))));
  }

  private Future<ProducerIdAndEpoch> end(ProducerIdAndEpoch producer, boolean commits) {
    return ask(
        (it, reply) ->
            it.endTxn(new EndTxn(ID, producer, commits, true, fixture.spareProducerId()), reply));
  }

  private <R> Future<R> ask(BiConsumer<TransactionCoordinator, Responder<R>> call) {
    Future<R> answer = fixture.invoke(call);
    fixture.commit();
    return answer;
  }

  private TransactionDecision deliver() {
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

  private static void assertRefused(ErrorCode code, Future<?> answer) {
    assertThat(answer.cause())
        .isInstanceOfSatisfying(BrokerException.class, it -> assertThat(it.code()).isEqualTo(code));
  }
}
