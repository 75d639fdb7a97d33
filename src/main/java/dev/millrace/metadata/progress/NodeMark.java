package dev.millrace.metadata.progress;

/**
 * How far a node's data folder has come, as its heartbeats report it and the metadata keeps it.
 *
 * @param number grows whenever the node stores a replica's progress. A folder that starts with a
 *     lower one than the metadata has is an old copy, or new
 * @param highestOffset among all the node's replicas, which bounds the offsets that a lost disk had
 */
public record NodeMark(long number, long highestOffset) {
  public static final NodeMark NONE = new NodeMark(0, 0);

  public NodeMark max(NodeMark other) {
    return new NodeMark(
        Math.max(number, other.number), Math.max(highestOffset, other.highestOffset));
  }
}
