package dev.millrace.cli.produce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.record.Batch;
import dev.millrace.record.CompressionCodec;
import dev.millrace.record.RecordContents;
import dev.millrace.record.RecordCursor;
import io.netty.buffer.Unpooled;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

/** One partition against a model of a leader. A record's timestamp is its line. */
class BatchQueueTest {
  private static final int RECORDS = 300;

  /** Takes batches in sequence, knows the last five again, and begins at any sequence number. */
  private static final class Leader {
    final List<Long> log = new ArrayList<>();
    final List<Integer> recent = new ArrayList<>();
    int maxRecords = Integer.MAX_VALUE;
    long badLine = -1;
    int nextSequence = -1;

    Errors append(PendingBatch pending) {
      var bytes = Unpooled.wrappedBuffer(pending.encode(1, (short) 0, CompressionCodec.NONE));
      Batch batch = Batch.of(bytes);
      List<Long> lines = new ArrayList<>();
      for (var cursor = new RecordCursor(batch); cursor.next(); ) {
        lines.add(cursor.timestamp());
      }
      if (lines.size() > maxRecords) {
        return Errors.MESSAGE_TOO_LARGE;
      } else if (lines.contains(badLine)) {
        return Errors.INVALID_TIMESTAMP;
      } else if (recent.contains(batch.baseSequence())) {
        return Errors.NONE;
      } else if (nextSequence >= 0 && batch.baseSequence() != nextSequence) {
        return Errors.OUT_OF_ORDER_SEQUENCE_NUMBER;
      }
      log.addAll(lines);
      nextSequence = batch.nextSequence();
      recent.add(batch.baseSequence());
      if (recent.size() > 5) {
        recent.remove(0);
      }
      return Errors.NONE;
    }
  }

  private SendResults results = new SendResults(0);
  private int mostInFlight;

  @Test
  void throughLostRequestsAndResponsesEachRecordIsStoredOnceAndInOrder() {
    for (int seed = 0; seed < 200; seed++) {
      var leader = new Leader();
      leader.maxRecords = seed % 2 == 0 ? 3 : Integer.MAX_VALUE;
      run(leader, new Random(seed), 20);

      assertThat(leader.log).as("seed %d", seed).isEqualTo(lines(RECORDS));
      assertThat(results.stored()).isEqualTo(RECORDS);
      assertThat(results.firstError()).isNull();
    }
    assertThat(mostInFlight).isEqualTo(5);
  }

  @Test
  void aBatchThatAFormerLeaderLeavesUnansweredIsStillKnownWhenItIsRepeated() {
    var leader = new Leader();
    var queue = new BatchQueue(results, 200);
    for (long line = 1; line <= RECORDS; line++) {
      queue.add(0, new RecordContents(line, null, new byte[5], List.of()), 20, line);
    }
    Runnable storeOne =
        () -> {
          PendingBatch batch = queue.take(0);
          assertThat(leader.append(batch)).isEqualTo(Errors.NONE);
          queue.onStored(batch, leader.log.indexOf(batch.line(0)));
        };
    storeOne.run();
    PendingBatch unanswered = queue.take(0);
    leader.append(unanswered);
    while (!queue.ready(0).isEmpty()) {
      storeOne.run();
    }
    queue.onError(unanswered, Errors.NETWORK_EXCEPTION, null, 0);
    while (!queue.ready(1000).isEmpty()) {
      storeOne.run();
    }

    assertThat(leader.log).isEqualTo(lines(RECORDS));
    assertThat(results.stored()).isEqualTo(RECORDS);
  }

  @Test
  void aRefusedRecordIsFoundAndAllBeforeItAreStored() {
    for (int line = 1; line <= RECORDS; line += 7) {
      var leader = new Leader();
      leader.badLine = line;
      run(leader, new Random(line), 0);

      assertThat(leader.log).isEqualTo(lines(line - 1));
      assertThat(results.firstError()).startsWith("line " + line + ":");
      assertThat(results.describe("t")).contains(line == 1 ? "No records" : "--skip " + (line - 1));
    }
  }

  @Test
  void recordsThatNeverGetAnAnswerAreInDoubt() {
    run(new Leader(), new Random(1), 100);

    assertThat(results.firstError()).contains("line 1: The brokers did not answer in time");
    assertThat(results.describe("t")).contains("for certain, and perhaps lines 1-" + RECORDS);
  }

  private void run(Leader leader, Random random, int lossPercent) {
    results = new SendResults(0);
    var queue = new BatchQueue(results, 200);
    Deque<PendingBatch> inFlight = new ArrayDeque<>();
    long line = 0;
    for (long nowMs = 0; !queue.isEmpty() || (line < RECORDS && !queue.isStopped()); nowMs += 10) {
      for (int more = random.nextInt(40); more > 0 && line < RECORDS; more--) {
        line++;
        queue.add(0, new RecordContents(line, null, new byte[5], List.of()), 20, line);
      }
      while (!queue.ready(nowMs).isEmpty()) {
        inFlight.add(queue.take(0));
      }
      mostInFlight = Math.max(mostInFlight, inFlight.size());
      PendingBatch batch = inFlight.poll();
      if (batch != null) {
        boolean isLost = random.nextInt(100) < lossPercent;
        Errors error = isLost && random.nextBoolean() ? Errors.NONE : leader.append(batch);
        if (isLost || error != Errors.NONE) {
          queue.onError(batch, isLost ? Errors.NETWORK_EXCEPTION : error, null, nowMs);
        } else {
          queue.onStored(batch, leader.log.indexOf(batch.line(0)));
        }
      }
    }
  }

  private static List<Long> lines(int count) {
    return LongStream.rangeClosed(1, count).boxed().toList();
  }
}
