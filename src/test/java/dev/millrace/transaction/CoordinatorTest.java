package dev.millrace.transaction;

import static dev.millrace.coordinator.Quotas.usedBytes;
import static dev.millrace.model.ErrorCode.CONCURRENT_TRANSACTIONS;
import static dev.millrace.model.ErrorCode.INVALID_GROUP_ID;
import static dev.millrace.model.ErrorCode.INVALID_PRODUCER_ID_MAPPING;
import static dev.millrace.model.ErrorCode.INVALID_REQUEST;
import static dev.millrace.model.ErrorCode.INVALID_TXN_STATE;
import static dev.millrace.model.ErrorCode.POLICY_VIOLATION;
import static dev.millrace.model.ErrorCode.PRODUCER_FENCED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.Reply;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import dev.millrace.transaction.api.Parts;
import dev.millrace.transaction.api.Phase;
import dev.millrace.transaction.api.ProducerEpoch;
import dev.millrace.transaction.api.TransactionRequest.Describe;
import dev.millrace.transaction.api.TransactionRequest.End;
import dev.millrace.transaction.api.TransactionRequest.Enlist;
import dev.millrace.transaction.api.TransactionRequest.Enlisted;
import dev.millrace.transaction.api.TransactionRequest.Init;
import io.vertx.core.Future;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules that need a clock, a crash or a slow marker. The conformance cases hold the others. */
class CoordinatorTest {
  private static final String ID = "id";
  private static final int TIMEOUT_MS = 10_000;
  private static final Parts PARTS = partitions(2).with(Parts.ofGroup("g"));
  private static final ProducerEpoch LAST = new ProducerEpoch(7, (short) (Short.MAX_VALUE - 1));

  private Rig rig = new Rig(Long.MAX_VALUE);

  @Test
  void anEndIsAnsweredWhenItsMarkersHaveArrived() {
    ProducerEpoch producer = open();
    Future<ProducerEpoch> ended = end(producer, true);
    assertThat(ended.isComplete()).isFalse();

    Decision decision = deliver();

    assertThat(ended.result()).isEqualTo(producer.next());
    assertThat(decision).isEqualTo(new Decision(ID, producer.next(), true, 2, PARTS));
  }

  @Test
  void slowMarkersHoldUpTheNextTransactionButNotTheAnswer() {
    Future<ProducerEpoch> ended = end(open(), true);
    pass(TransactionalId.MARKER_WAIT_MS);
    ProducerEpoch next = ended.result();

    assertRefused(CONCURRENT_TRANSACTIONS, enlist(next, PARTS));
    Future<ProducerEpoch> rival = init(null);
    pass(10 * Rig.EXPIRY_MS);
    assertRefused(CONCURRENT_TRANSACTIONS, rival);

    Decision decision = deliver();
    assertThat(enlist(next, PARTS).result().position()).isGreaterThan(decision.position());
  }

  @Test
  void aNewCoordinatorSendsTheSameMarkersUntilTheCompletionIsStored() {
    end(open(), true);
    Decision decision = deliver();

    rig.crash();
    rig.commit();
    assertThat(deliver()).isEqualTo(decision);

    pass(TransactionalId.STORE_COMPLETION_MS);
    rig.crash();
    rig.commit();
    assertThat(rig.decisions).isEmpty();
    assertThat(phase()).isEqualTo(Phase.COMPLETE_COMMIT);
  }

  @Test
  void aBusyProducerCostsTwoRecordsATransaction() {
    ProducerEpoch producer = init(null).result();
    for (int n = 0; n < 10; n++) {
      enlist(producer, PARTS);
      enlist(producer, PARTS);
      Future<ProducerEpoch> ended = end(producer, true);
      deliver();
      producer = ended.result();
    }
    assertThat(rig.log).hasSize(1 + 2 * 10);
  }

  @Test
  void theTimeoutRunsFromTheFirstPartWhoeverCoordinates() {
    ProducerEpoch producer = open();
    pass(TIMEOUT_MS / 2);
    enlist(producer, partitions(3));
    rig.crash();

    pass(TIMEOUT_MS / 2 - 1);
    assertThat(phase()).isEqualTo(Phase.ONGOING);
    pass(1);

    assertThat(deliver().commits()).isFalse();
    assertRefused(PRODUCER_FENCED, enlist(producer, PARTS));
    assertRefused(INVALID_TXN_STATE, end(producer, true));
    assertThat(end(producer, false).result()).isEqualTo(producer.next());
  }

  @Test
  void aRivalFencesAtOnceAndStartsWhenTheAbortIsDone() {
    ProducerEpoch zombie = open();
    Future<ProducerEpoch> rival = init(null);
    assertRefused(PRODUCER_FENCED, end(zombie, false));
    assertRefused(PRODUCER_FENCED, init(zombie));
    assertThat(rival.isComplete()).isFalse();

    assertThat(deliver().producer()).isEqualTo(zombie.next());

    assertThat(rival.result()).isEqualTo(zombie.next().next());
  }

  @Test
  void theLastEpochsMarkersNameTheOldIdAndItsRetryGetsTheSameNewOne() {
    rig.seed(ID, LAST);
    enlist(LAST, PARTS);
    end(LAST, true);
    rig.crash();
    Future<ProducerEpoch> retried = end(LAST, true);

    assertThat(deliver().producer()).isEqualTo(new ProducerEpoch(7, Short.MAX_VALUE));

    assertThat(retried.result()).isEqualTo(new ProducerEpoch(100, (short) 0));
    assertThat(end(LAST, true).result()).isEqualTo(retried.result());
    enlist(retried.result(), PARTS);
    assertRefused(INVALID_PRODUCER_ID_MAPPING, end(LAST, true));
  }

  @ParameterizedTest
  @ValueSource(strings = {"abort", "resume", "replace"})
  void aTimeoutInTheLastEpochLeadsToANewId(String way) {
    rig.seed(ID, LAST);
    enlist(LAST, PARTS);
    pass(Rig.MAX_TIMEOUT_MS);
    ProducerEpoch marked = deliver().producer();
    assertRefused(PRODUCER_FENCED, enlist(marked, PARTS));

    Future<ProducerEpoch> next =
        way.equals("abort") ? end(LAST, false) : init(way.equals("resume") ? LAST : null);

    assertThat(next.result()).isEqualTo(new ProducerEpoch(100, (short) 0));
  }

  @Test
  void anIdleIdExpiresAndItsProducerCanStartAfresh() {
    Future<ProducerEpoch> ended = end(open(), true);
    deliver();
    pass(Rig.EXPIRY_MS - 1);
    assertThat(phase()).isEqualTo(Phase.COMPLETE_COMMIT);

    pass(1);
    assertThat(usedBytes(rig.quota)).isZero();
    rig.crash();

    assertThat(rig.coordinator.list()).isEmpty();
    assertRefused(INVALID_PRODUCER_ID_MAPPING, enlist(ended.result(), PARTS));
    ProducerEpoch fresh = init(ended.result()).result();
    assertThat(fresh.id()).isNotEqualTo(ended.result().id());
    assertThat(init(ended.result()).result()).isEqualTo(fresh);
  }

  @Test
  void idsAndPartsAreBounded() {
    ProducerEpoch producer = open();
    assertRefused(POLICY_VIOLATION, enlist(producer, partitions(Rules.MAX_PARTITIONS + 1)));
    assertRefused(INVALID_GROUP_ID, enlist(producer, Parts.ofGroup("g".repeat(1025))));
    for (int n = 1; n < Rules.MAX_GROUPS; n++) {
      assertThat(enlist(producer, Parts.ofGroup("g" + n)).succeeded()).isTrue();
    }
    assertRefused(POLICY_VIOLATION, enlist(producer, Parts.ofGroup("one more")));
    assertRefused(INVALID_REQUEST, ask((it, reply) -> it.describe(new Describe("i".repeat(1025)))));
  }

  @Test
  void whenMemoryIsFullTransactionsStillEnd() {
    rig = new Rig(1000);
    ProducerEpoch producer = open();

    assertRefused(POLICY_VIOLATION, enlist(producer, partitions(20)));
    assertRefused(
        POLICY_VIOLATION,
        this.<ProducerEpoch>ask((it, reply) -> it.init(new Init("other", 1, null, 1), reply)));
    end(producer, true);
    assertThat(deliver().parts()).isEqualTo(PARTS);
  }

  private static Parts partitions(int count) {
    return Parts.of(
        IntStream.range(0, count).mapToObj(n -> new PartitionId(new UUID(1, 2), n)).toList());
  }

  private ProducerEpoch open() {
    ProducerEpoch producer = init(null).result();
    assertThat(enlist(producer, PARTS).succeeded()).isTrue();
    return producer;
  }

  private Future<ProducerEpoch> init(ProducerEpoch current) {
    return ask((it, reply) -> it.init(new Init(ID, TIMEOUT_MS, current, rig.spareId()), reply));
  }

  private Future<Enlisted> enlist(ProducerEpoch producer, Parts parts) {
    return ask((it, reply) -> reply.answer(it.enlist(new Enlist(ID, producer, parts, true))));
  }

  private Future<ProducerEpoch> end(ProducerEpoch producer, boolean commits) {
    return ask((it, reply) -> it.end(new End(ID, producer, commits, true, rig.spareId()), reply));
  }

  private <R> Future<R> ask(BiConsumer<Coordinator, Reply<R>> call) {
    Future<R> answer = rig.ask(call);
    rig.commit();
    return answer;
  }

  private Decision deliver() {
    assertThat(rig.decisions).hasSize(1);
    Decision decision = rig.decisions.remove(0);
    rig.coordinator.delivered(decision);
    rig.commit();
    return decision;
  }

  private void pass(long ms) {
    rig.pass(ms);
    rig.commit();
  }

  private Phase phase() {
    return rig.coordinator.describe(new Describe(ID)).phase();
  }

  private static void assertRefused(ErrorCode code, Future<?> answer) {
    assertThat(answer.cause())
        .isInstanceOfSatisfying(Refusal.class, it -> assertThat(it.code()).isEqualTo(code));
  }
}
