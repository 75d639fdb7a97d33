package dev.millrace.group.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.LatestRecords;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class LatestEntriesTest {
  @Test
  void eachKeysLastValueStaysInTheOrderWritten() {
    assertThat(
            latestOf(
                List.of(
                    entry("a", 1), entry("b", 2), entry("c", 3), entry("a", 4), tombstone("b"))))
        .containsExactly(entry("c", 3), entry("a", 4));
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
      log.add(random.nextInt(4) == 0 ? tombstone(group) : entry(group, n));
    }
    List<GroupRecord> read = new ArrayList<>();
    int compactedUpTo = random.nextInt(20);
    for (int n = 0; n < log.size(); n++) {
      compactedUpTo = Math.min(log.size(), compactedUpTo + (random.nextInt(10) == 0 ? 20 : 0));
      GroupRecord entry = log.get(n);
      if (log.subList(n + 1, Math.max(n + 1, compactedUpTo)).stream()
          .noneMatch(later -> later.groupId().equals(entry.groupId()))) {
        read.add(entry);
      }
    }

    assertThat(latestOf(read)).containsExactlyElementsOf(latestOf(log));
  }

  private static LatestRecords<GroupRecord> latestOf(List<GroupRecord> entries) {
    var latest = new LatestRecords<>(new GroupRecordSerde());
    entries.forEach(latest::add);
    return latest;
  }

  private static GroupRecord entry(String group, long value) {
    return new GroupRecord(group, GroupKey.EMPTY_SINCE, new GroupValue.EmptySince(value));
  }

  private static GroupRecord tombstone(String group) {
    return new GroupRecord(group, GroupKey.EMPTY_SINCE, null);
  }
}
