package dev.millrace.metadata;

/** Says why a partition has no leader, for a client's error and for the node's log. */
public final class MissingLeader {
  private MissingLeader() {}

  public static String describe(Topic topic, int index, Metadata metadata) {
    String partition = topic.name() + "-" + index;
    return waitsForOperator(topic.partitions().get(index), metadata)
        ? partition + " has no leader, because " + operatorAdvice(topic, index)
        : partition + " has no leader just now";
  }

  static boolean waitsForOperator(PartitionState state, Metadata metadata) {
    return !state.candidates().hasComplete() && state.replicas().stream().allMatch(metadata::isUp);
  }

  static String operatorAdvice(Topic topic, int index) {
    return ("no replica is known to have all its records. Put back what files you have. If it still"
            + " waits, go on with the records that are there: millrace cluster elect %s"
            + " --partition %d --unclean")
        .formatted(topic.name(), index);
  }
}
