package dev.millrace.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupRecord;
import dev.millrace.group.store.GroupRecordSerde;
import dev.millrace.group.store.GroupValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class LatestRecordsTest {
  @Test
  void eachKeysLastValueStaysInTheOrderWritten() {
    assertThat(
            latestOf(
                List.of(
                    record("a", 1),
                    record("b", 2),
                    record("c", 3),
                    record("a", 4),
                    tombstone("b"))))
        .containsExactly(record("c", 3), record("a", 4));
  }

  /**
   * A compaction pass may overtake the reader at any record, and leaves the tombstones of what it
   * has read.
   */
  @Property(tries = 200, seed = "1")
  void compactionBeforeAndDuringTheReadingChangesNothing(@ForAll long seed) {
    var random = new Random(seed);
    List<GroupRecord> log = new ArrayList<>();
    for (int n = 0; n < 60; n++) {
      String group = "g" + random.nextInt(8);
      log.add(random.nextInt(4) == 0 ? tombstone(group) : record(group, n));
    }
    List<GroupRecord> read = new ArrayList<>();
    int compactedUpTo = random.nextInt(20);
    for (int n = 0; n < log.size(); n++) {
      compactedUpTo = Math.min(log.size(), compactedUpTo + (random.nextInt(10) == 0 ? 20 : 0));
      GroupRecord record = log.get(n);
      if (log.subList(n + 1, Math.max(n + 1, compactedUpTo)).stream()
          .noneMatch(later -> later.groupId().equals(record.groupId()))) {
        read.add(record);
      }
    }

    assertThat(latestOf(read)).containsExactlyElementsOf(latestOf(log));
  }

  private static Iterable<GroupRecord> latestOf(List<GroupRecord> records) {
    var latest = new LatestRecords<>(new GroupRecordSerde());
    records.forEach(latest::add);
    return latest.certain();
  }

  private static GroupRecord record(String group, long value) {
    return new GroupRecord(group, GroupKey.EMPTY_SINCE, new GroupValue.EmptySince(value));
  }

  private static GroupRecord tombstone(String group) {
    return new GroupRecord(group, GroupKey.EMPTY_SINCE, null);
  }
}
