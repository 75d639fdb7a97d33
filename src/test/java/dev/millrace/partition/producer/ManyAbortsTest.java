package dev.millrace.partition.producer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.partition.api.PartitionRequest.TransactionVerification;
import dev.millrace.record.BatchBuilder;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Far more transactions abort than a partition keeps in memory, short and long ones interleaved.
 */
class ManyAbortsTest {
  private static final int PRODUCERS = 12;

  private final Map<Integer, Map<Long, String>> open = new HashMap<>();
  private final NavigableMap<Long, String> committed = new TreeMap<>();
  private final int[] sequences = new int[PRODUCERS];
  private Random random;
  private TransactionalLogFixture replica;
  private long position;

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void readersGetExactlyWhatWasCommitted(int seed) throws IOException {
    fill(seed);
    assertThat(replica.producers.aborts().evictedBelow()).isGreaterThan(5000);
    assertReadsRight();

    replica.restart();
    assertReadsRight();

    long truncationOffset = replica.log.endOffset();
    transactFor(3000);
    replica.await(replica.log.truncateTo(truncationOffset));
    committed.tailMap(truncationOffset).clear();
    assertReadsRight();

    replica.loseAllButTheSegments();
    assertThat(replica.producers.snapshot().length).isLessThan(45_000);
    assertReadsRight();

    replica.await(replica.log.deleteBefore(3001));
    committed.headMap(3001L).clear();
    replica.compact(0);
    assertThat(replica.readCommitted()).isEqualTo(newestOfEachKey());
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 4})
  void compactionKeepsExactlyThatThroughCrashesAndUnderReaders(int seed) throws IOException {
    fill(seed);
    replica.await(replica.log.flush());
    List<String> newest = newestOfEachKey();
    List<String> all = committedFrom(0);
    for (int round = 0; round < 12; round++) {
      Future<Void> pass = replica.beginCompaction(Long.MAX_VALUE, 30_000);
      for (int steps = random.nextInt(3000); steps > 0 && !pass.isComplete(); steps--) {
        replica.workers.step();
      }
      assertBetween(newest, all);
      if (random.nextBoolean()) {
        replica.disk.crash();
        replica.open();
        assertBetween(newest, all);
      }
      replica.workers.drain();
    }
    while (!replica.beginCompaction(Long.MAX_VALUE, 1 << 20).isComplete()) {
      replica.workers.drain();
    }

    assertThat(replica.readCommitted()).isEqualTo(newest);
    assertThat(replica.producers.aborts().cached()).isEmpty();
    assertThat(replica.batchesFrom(0).stream().filter(it -> it.isControl())).hasSizeLessThan(60);
  }

  private void fill(int seed) {
    random = new Random(seed);
    replica = new TransactionalLogFixture(seed, 40_000);
    transactFor(12_000);
  }

  private void transactFor(int steps) {
    for (int step = 0; step < steps; step++) {
      int producer = random.nextInt(PRODUCERS);
      String record = "k" + random.nextInt(1500) + "=" + step;
      if (random.nextInt(20) == 0) {
        committed.put(replica.write(new BatchBuilder(), null, record), record);
      } else if (open.containsKey(producer) && random.nextInt(producer < 2 ? 30 : 1) == 0) {
        end(producer);
      } else {
        var verification = new TransactionVerification(++position, false);
        long offset = replica.write(producer, 0, sequences[producer]++, verification, record);
        open.computeIfAbsent(producer, unused -> new HashMap<>()).put(offset, record);
      }
    }
    List.copyOf(open.keySet()).forEach(this::end);
  }

  private void end(int producer) {
    boolean commits = random.nextInt(3) == 0;
    replica.writeMarker(producer, 0, commits, ++position);
    Map<Long, String> records = open.remove(producer);
    if (commits) {
      committed.putAll(records);
    }
  }

  private void assertReadsRight() throws IOException {
    assertThat(replica.producers.aborts().cached()).hasSizeLessThanOrEqualTo(1024);
    assertThat(replica.readCommitted()).isEqualTo(committedFrom(0));
    long from = random.nextInt(4000);
    assertThat(replica.readCommitted(from, 900)).isEqualTo(committedFrom(from));
  }

  private void assertBetween(List<String> least, List<String> most) throws IOException {
    var read = new HashSet<>(replica.readCommitted(0, 20_000));
    assertThat(least.stream().filter(it -> !read.contains(it))).as("lost").isEmpty();
    most.forEach(read::remove);
    assertThat(read).as("never committed").isEmpty();
  }

  private List<String> committedFrom(long offset) {
    return lines(committed.tailMap(offset));
  }

  private List<String> newestOfEachKey() {
    Map<String, Long> newest = new HashMap<>();
    committed.forEach((offset, record) -> newest.put(record.split("=", 2)[0], offset));
    Map<Long, String> kept = new TreeMap<>();
    newest.values().forEach(offset -> kept.put(offset, committed.get(offset)));
    return lines(kept);
  }

  private static List<String> lines(Map<Long, String> records) {
    List<String> lines = new ArrayList<>();
    records.forEach((offset, record) -> lines.add(offset + " " + record));
    return lines;
  }
}
