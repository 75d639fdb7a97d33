package dev.millrace.partition.producer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.partition.api.PartitionRequest.TransactionVerification;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class TransactionalLogTest {
  private static final long EVERYWHERE = Long.MAX_VALUE;

  private final TransactionalLogFixture replica = new TransactionalLogFixture(1, 1 << 20);
  private long position;

  @Test
  void anAbortedRecordNeitherStaysNorShadowsACommittedOne() throws IOException {
    transact(1, true, "a=1", "b=1");
    transact(2, false, "a=2", "b", "c=2");
    replica.compact(EVERYWHERE);

    assertThat(replica.readCommitted()).containsExactly("0 a=1", "1 b=1");
    assertThat(recordCount(replica)).isEqualTo(2);
  }

  @Test
  void compactionStopsAtAnOpenTransaction() throws IOException {
    plain("a=1");
    replica.compact(EVERYWHERE);
    replica.write(1, 0, 0, new TransactionVerification(++position, false), "a=2");
    plain("a=3");
    replica.compact(EVERYWHERE);
    assertThat(recordCount(replica)).isEqualTo(3);

    replica.writeMarker(1, 0, false, ++position);
    replica.compact(EVERYWHERE);
    assertThat(replica.readCommitted()).containsExactly("2 a=3");
    assertThat(recordCount(replica)).isEqualTo(1);
  }

  @Test
  void markersStayUntilAReplicaThatWasAwayHasAppliedThem() throws IOException {
    plain("gone=1");
    transact(1, false, "x=aborted");
    transact(2, true, "gone", "kept=1");
    transact(1, true, "y=1");
    var away = new TransactionalLogFixture(2, 1 << 20);
    away.copyFrom(replica, 2);
    replica.producers.expire(replica.nowMs + 2, 1);
    plain("z=1");
    replica.compact(0);
    replica.compact(0);
    assertThat(markerCount(replica)).isEqualTo(3);

    away.copyFrom(replica, Integer.MAX_VALUE);
    away.compact(0);
    replica.compact(away.log.compactedOffset());

    assertThat(markerCount(replica)).isZero();
    List<String> left = List.of("4 kept=1", "6 y=1", "8 z=1");
    assertThat(replica.readCommitted()).isEqualTo(left);
    assertThat(away.readCommitted()).containsExactly("3 gone", "4 kept=1", "6 y=1", "8 z=1");
    var fresh = new TransactionalLogFixture(3, 1 << 20);
    fresh.copyFrom(replica, Integer.MAX_VALUE);
    assertThat(fresh.readCommitted()).isEqualTo(left);
  }

  @Test
  void aProducersLastMarkerStaysAndCallsForNoMorePasses() throws IOException {
    transact(1, true, "a=1");
    transact(1, true, "a=2");
    plain("b=1");
    replica.compact(EVERYWHERE);
    replica.compact(EVERYWHERE);

    assertThat(markerCount(replica)).isEqualTo(1);
    assertThat(replica.beginCompaction(EVERYWHERE, 100).isComplete()).isTrue();
    replica.loseAllButTheSegments();
    assertThat(replica.writeMarker(1, 0, true, position)).as("it is still known").isEqualTo(3);
  }

  @Test
  void truncatingAMarkerOpensItsTransactionAgain() throws IOException {
    transact(1, false, "a=1");
    replica.restart();
    replica.await(replica.log.truncateTo(1));
    assertThat(replica.lastStableOffset()).isZero();

    replica.writeMarker(1, 0, true, position);
    assertThat(replica.readCommitted()).containsExactly("0 a=1");
  }

  @Test
  void aTransactionOutlivesItsDeletedStartAlsoOnAReplicaThatNeverHadThat() throws IOException {
    replica.write(1, 0, 0, new TransactionVerification(1, false), "a=1");
    plain("b=1");
    replica.write(1, 0, 1, null, "a=2");
    replica.await(replica.log.deleteBefore(1));
    replica.restart();
    assertThat(replica.lastStableOffset()).isEqualTo(1);

    replica.writeMarker(1, 0, false, 2);
    var late = new TransactionalLogFixture(2, 1 << 20);
    late.await(late.log.truncateFullyAndStartAt(1));
    late.copyFrom(replica, Integer.MAX_VALUE);
    assertThat(replica.readCommitted()).containsExactly("1 b=1");
    assertThat(late.readCommitted()).containsExactly("1 b=1");
  }

  @Test
  void aTransactionWhoseMarkerWasDeletedOnAFullDiskDoesNotHang() {
    var small = new TransactionalLogFixture(1, 100);
    small.write(new BatchBuilder(), null, "a=0");
    small.write(1, 0, 0, new TransactionVerification(1, false), "a=1");
    small.await(small.log.deleteBefore(1));
    small.writeMarker(1, 0, true, 2);
    small.write(new BatchBuilder(), null, "b=1");
    small.write(new BatchBuilder(), null, "b=2");
    small.await(small.log.flush());
    small.disk.watch(
        (operation, path) -> {
          if (path.toString().matches(".*(snapshot|checkpoint).*")) {
            small.disk.fill();
          }
        });
    small.await(small.log.deleteBefore(4));
    small.disk.watch((operation, path) -> {});
    small.disk.kill();
    small.disk.makeRoom();
    small.open();

    assertThat(small.lastStableOffset()).isEqualTo(5);
  }

  private void transact(long producer, boolean commits, String... records) {
    ProducerState known = replica.producers.find(producer);
    int sequence = known == null ? 0 : known.nextSequence();
    replica.write(producer, 0, sequence, new TransactionVerification(++position, false), records);
    replica.writeMarker(producer, 0, commits, ++position);
  }

  private void plain(String record) {
    replica.write(new BatchBuilder(), null, record);
  }

  private static int recordCount(TransactionalLogFixture of) throws IOException {
    return of.batchesFrom(0).stream()
        .filter(it -> !it.isControl())
        .mapToInt(Batch::recordCount)
        .sum();
  }

  private static long markerCount(TransactionalLogFixture of) throws IOException {
    return of.batchesFrom(0).stream().filter(Batch::isControl).count();
  }
}
