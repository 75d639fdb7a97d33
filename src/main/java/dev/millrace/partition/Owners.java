package dev.millrace.partition;

import dev.millrace.bus.Address;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.stream.IntStream;

/** Which of a node's partition verticles, one for each event loop, owns a partition. */
public final class Owners {
  private final List<Address> verticles;

  public Owners(int node, int count) {
    verticles =
        IntStream.range(0, count).mapToObj(n -> new Address(node, "partitions-" + n)).toList();
  }

  public List<Address> all() {
    return verticles;
  }

  /** A topic's partitions take turns, so that its load spreads evenly. */
  public Address of(PartitionId partition) {
    long turn = (long) partition.topicId().hashCode() + partition.index();
    return verticles.get(Math.floorMod(turn, verticles.size()));
  }
}
