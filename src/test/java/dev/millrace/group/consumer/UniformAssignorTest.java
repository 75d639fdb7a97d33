package dev.millrace.group.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class UniformAssignorTest {
  private final Map<UUID, Integer> sizes = new LinkedHashMap<>();
  private final UniformAssignor assignor = new UniformAssignor(sizes::get);
  private final List<String> members = new ArrayList<>();
  private Map<PartitionId, String> readers = new HashMap<>();

  @Test
  void withLikeSubscriptionsOnlyWhatMustMoveDoes() {
    Random random = new Random(1);
    IntStream.range(0, 7).forEach(n -> sizes.put(new UUID(0, n), 1 + random.nextInt(12)));
    int total = sizes.values().stream().mapToInt(size -> size).sum();
    join("first");
    completeTxn();
    for (int step = 0; step < 2_000; step++) {
      int mustMove;
      if (members.size() == 1 || (members.size() < total + 5 && random.nextBoolean())) {
        join("m" + step);
        mustMove = total / members.size();
      } else {
        String gone = members.remove(random.nextInt(members.size()));
        mustMove = assignor.partitionsFor(gone).size();
        assignor.remove(gone);
      }

      assertThat(completeTxn()).isEqualTo(mustMove);
      int least = total / members.size();
      assertThat(members)
          .allSatisfy(
              id -> assertThat(assignor.partitionsFor(id)).hasSizeBetween(least, least + 1));
    }
  }

  @Test
  void manyTopicsOfOnePartitionSpreadOverAllMembers() {
    IntStream.range(0, 6).forEach(n -> sizes.put(new UUID(0, n), 1));
    Stream.of("a", "b", "c").forEach(this::join);

    completeTxn();

    assertThat(members).allMatch(id -> assignor.partitionsFor(id).size() == 2);
  }

  @Test
  void eachTopicSpreadsEvenlyToo() {
    IntStream.range(0, 2).forEach(n -> sizes.put(new UUID(0, n), 4));
    join("a");
    completeTxn();

    join("b");
    completeTxn();

    assertThat(assignor.partitionsFor("b"))
        .filteredOn(each -> each.topicId().equals(new UUID(0, 0)))
        .hasSize(2);
  }

  @Test
  void aJoinThatIsUndoneBeforeAnythingMovedMovesNothing() {
    sizes.put(new UUID(0, 0), 12);
    Stream.of("a", "b", "c").forEach(this::join);
    completeTxn();
    assignor.subscribe("brief", sizes.keySet());
    assignor.assign(readers::get);

    assignor.remove("brief");

    assertThat(completeTxn()).isZero();
  }

  private void join(String id) {
    members.add(id);
    assignor.subscribe(id, sizes.keySet());
  }

  /** Returns how many partitions changed hands. */
  private int completeTxn() {
    Map<PartitionId, String> before = readers;
    assignor.assign(before::get);
    readers = new HashMap<>();
    members.forEach(
        id -> assignor.partitionsFor(id).forEach(partition -> readers.put(partition, id)));
    return (int)
        readers.keySet().stream()
            .filter(each -> !readers.get(each).equals(before.get(each)))
            .count();
  }
}
