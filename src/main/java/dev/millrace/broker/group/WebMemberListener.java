package dev.millrace.broker.group;

import dev.millrace.model.BrokerException;
import java.util.List;
import java.util.Map;

/**
 * Receives a web member's assignments, on the broker's loop, and only after the join has completed.
 */
public interface WebMemberListener {
  /**
   * The member's whole assignment: empty means standby. Also called after each release, after a
   * forced revocation, and when the coordinator is lost, after which the member rejoins by itself.
   *
   * @param committed the offsets of those partitions that have one
   */
  void assigned(List<Integer> partitions, Map<Integer, Long> committed);

  /**
   * Stop delivering the partitions and {@link WebMembership#release} them. After 5 s the revocation
   * is forced.
   */
  void revoke(List<Integer> partitions);

  /** The membership is over: with {@code UNKNOWN_TOPIC_ID} if the topic was deleted. */
  void ended(BrokerException cause);
}
