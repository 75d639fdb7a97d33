package dev.millrace.partition.producer;

import static dev.millrace.model.ErrorCode.INVALID_PRODUCER_EPOCH;
import static dev.millrace.model.ErrorCode.INVALID_TXN_STATE;
import static dev.millrace.model.ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER;
import static dev.millrace.model.ErrorCode.TRANSACTION_COORDINATOR_FENCED;
import static dev.millrace.record.TransactionMarker.NO_DECISION_POSITION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionRequest.ActiveProducer;
import dev.millrace.partition.api.PartitionRequest.TransactionVerification;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.RecordContents;
import dev.millrace.record.TransactionMarker;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class TransactionValidatorTest {
  private final TransactionalLogFixture replica = new TransactionalLogFixture(1, 1 << 20);

  @Test
  void onlyAVerifiedWriteOpensATransaction() {
    assertRejected(INVALID_TXN_STATE, () -> replica.write(7, 0, 0, null, "a=1"));

    assertThat(replica.write(7, 0, 0, at(10), "a=1")).isZero();
    assertThat(replica.write(7, 0, 1, null, "a=2")).isEqualTo(1);
    assertThat(replica.write(7, 0, 0, null, "a=1")).as("a retry").isZero();
  }

  @Test
  void aTransactionalBatchNeedsAProducer() {
    assertRejected(INVALID_TXN_STATE, () -> replica.write(Batch.NO_PRODUCER, 0, 0, at(10), "a=1"));
  }

  @Test
  void aLateWriteOpensNothingAlsoWhereOnlyTheMarkerCame() throws IOException {
    replica.writeMarker(7, 0, false, 11);
    assertRejected(INVALID_TXN_STATE, () -> replica.write(7, 0, 0, at(10), "a=1"));
    replica.loseAllButTheSegments();
    assertRejected(INVALID_TXN_STATE, () -> replica.write(7, 0, 0, at(11), "a=1"));

    assertThat(replica.write(7, 0, 0, at(12), "a=1")).isEqualTo(1);
  }

  @Test
  void aRepeatedMarkerWaitsForItsOriginalAndLeavesTheNextTransactionOpen() throws IOException {
    replica.write(7, 0, 0, at(10), "a=1");
    replica.writeMarker(7, 0, true, 11);
    replica.write(7, 0, 1, at(12), "a=2");
    replica.loseAllButTheSegments();

    assertThat(replica.writeMarker(7, 0, true, 11)).isEqualTo(1);
    assertThat(replica.log.endOffset()).isEqualTo(3);
    assertThat(replica.lastStableOffset()).isEqualTo(2);
  }

  @Test
  void aLateMarkerEndsNothingAfterItsProducerExpired() {
    replica.writeMarker(7, 0, true, 11);
    replica.producers.expire(replica.nowMs + 2, 1);
    replica.write(7, 0, 1, at(12), "a=2");

    replica.writeMarker(7, 0, true, 11);
    assertThat(replica.lastStableOffset()).isEqualTo(1);
  }

  @Test
  void sequencesRunOnUnlessTheMarkerHasANewEpoch() {
    replica.write(7, 0, 0, at(10), "a=1");
    replica.writeMarker(7, 0, true, 11);
    assertRejected(OUT_OF_ORDER_SEQUENCE_NUMBER, () -> replica.write(7, 0, 2, at(12), "a=2"));
    replica.write(7, 0, 1, at(12), "a=2");
    replica.writeMarker(7, 1, false, 13);

    assertRejected(INVALID_PRODUCER_EPOCH, () -> replica.write(7, 0, 2, at(14), "a=3"));
    assertRejected(OUT_OF_ORDER_SEQUENCE_NUMBER, () -> replica.write(7, 1, 2, at(14), "a=3"));
    assertThat(replica.write(7, 1, 0, at(14), "a=3")).isEqualTo(4);
  }

  @Test
  void anUnknownProducerStartsAtZeroOnlyIfEachTransactionHasItsEpoch() {
    assertRejected(
        OUT_OF_ORDER_SEQUENCE_NUMBER,
        () -> replica.write(7, 0, 5, new TransactionVerification(10, true), "a=1"));
    assertThat(replica.write(8, 0, 5, at(10), "a=1")).isZero();
  }

  @Test
  void aBatchDoesNotOvertakeOneThatAwaitsVerification() {
    assertRejected(INVALID_TXN_STATE, () -> replica.write(7, 0, 5, null, "a=1"));
    assertRejected(INVALID_TXN_STATE, () -> replica.write(7, 0, 6, null, "a=2"));

    assertRejected(OUT_OF_ORDER_SEQUENCE_NUMBER, () -> replica.write(7, 0, 6, at(10), "a=2"));
    assertThat(replica.write(7, 0, 5, at(10), "a=1")).isZero();
  }

  @Test
  void anUnverifiedWriteFencesNobody() {
    assertRejected(INVALID_TXN_STATE, () -> replica.write(7, 9, 5, null, "a=1"));

    assertThat(replica.producers.describe()).isEmpty();
    assertThat(replica.write(7, 0, 0, at(10), "a=1")).isZero();
  }

  @Test
  void anOpenTransactionTakesNoPlainBatchAndNoneOfAnotherEpoch() {
    replica.write(7, 0, 0, at(10), "a=1");

    var plain = new BatchBuilder().producer(7, (short) 0, 1);
    assertRejected(INVALID_TXN_STATE, () -> replica.write(plain, null, "a=2"));
    assertRejected(INVALID_TXN_STATE, () -> replica.write(7, 1, 0, at(12), "a=2"));
  }

  @Test
  void anOperatorAbortsWithCurrentEpochsAndLeavesTheLastDecisionKnown() throws IOException {
    replica.writeMarker(7, 2, true, 11);
    replica.write(7, 2, 0, at(12), "a=1");

    assertRejected(
        INVALID_PRODUCER_EPOCH, () -> replica.writeMarker(7, 1, false, NO_DECISION_POSITION));
    assertRejected(
        TRANSACTION_COORDINATOR_FENCED,
        () ->
            replica.writeMarker(
                new TransactionMarker(7, (short) 2, false, 2, NO_DECISION_POSITION)));
    replica.writeMarker(7, 2, false, NO_DECISION_POSITION);

    assertThat(replica.lastStableOffset()).isEqualTo(3);
    assertThat(replica.readCommitted()).isEmpty();
    assertThat(TransactionMarker.of(replica.batchesFrom(2).get(0)).decisionPosition())
        .isEqualTo(11);
  }

  @Test
  void recordsAreUnstableUntilTheirMarkerIsCommittedEvenAfterARestart() {
    replica.write(7, 0, 0, at(10), "a=1");
    replica.write(8, 0, 0, at(10), "b=1");
    replica.writeMarker(7, 0, true, 11);
    replica.writeMarker(8, 0, true, 12);
    replica.restart();

    replica.producers.onHighWatermarkUpdated(2);
    assertThat(replica.producers.firstUnstableOffset()).isZero();
    replica.producers.onHighWatermarkUpdated(3);
    assertThat(replica.producers.firstUnstableOffset()).isEqualTo(1);
    replica.producers.onHighWatermarkUpdated(4);
    assertThat(replica.producers.firstUnstableOffset()).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void aProducerWithAnOpenTransactionNeverExpires() {
    replica.writeMarker(7, 0, true, 9);
    replica.write(7, 0, 0, at(10), "a=1", "b=1");
    var message = new RecordContents(0, null, null, List.of());
    Batch other = Batch.of(new BatchBuilder().producer(0, (short) 0, 0).add(message).build());
    for (long id = 100; id <= 100 + ProducerStateManager.MAX_PRODUCERS; id++) {
      other.buffer().setLong(43, id);
      replica.producers.apply(other, replica.nowMs);
    }
    replica.producers.expire(replica.nowMs + 2, 1);

    assertThat(replica.producers.describe())
        .containsExactly(new ActiveProducer(7, (short) 0, 1, replica.nowMs, 3, 1));
  }

  private static TransactionVerification at(long position) {
    return new TransactionVerification(position, false);
  }

  private static void assertRejected(ErrorCode code, Runnable action) {
    assertThatThrownBy(action::run)
        .isInstanceOfSatisfying(BrokerException.class, it -> assertThat(it.code()).isEqualTo(code));
  }
}
