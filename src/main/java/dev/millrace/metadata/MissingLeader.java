package dev.millrace.metadata;

/** Says why a partition has no leader, for a client's error and for the node's log. */
public final class MissingLeader {
  private MissingLeader() {}

  public static String describe(Topic topic, int index, Metadata metadata) {
    PartitionState state = topic.partitions().get(index);
    String partition = topic.name() + "-" + index;
    if (state.candidates().hasComplete() || !state.replicas().stream().allMatch(metadata::isUp)) {
      return partition + " has no leader just now";
    }
    return ("%s has no leader, because no replica is known to have all its records. Put back what"
            + " files you have. If it still waits, go on with the records that are there: millrace cluster elect %s"
            + " --partition %d --unclean")
        .formatted(partition, topic.name(), index);
  }
}
