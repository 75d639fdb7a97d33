package dev.millrace.group.api;

import dev.millrace.model.PartitionId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A snapshot of a group.
 *
 * @param protocolType as in {@link GroupSummary}
 * @param assignor the assignor's name, or "" while there is none
 * @param epoch a classic group's generation, or the newest epoch given to a member
 */
public record GroupDescription(
    String groupId,
    GroupState state,
    GroupProtocol protocol,
    String protocolType,
    String assignor,
    int epoch,
    List<MemberDescription> members,
    List<CommittedOffset> offsets) {

  /** The next offset to read in each partition that has one. */
  public Map<PartitionId, Long> committed() {
    Map<PartitionId, Long> committed = new LinkedHashMap<>();
    offsets.forEach(each -> committed.put(each.partition(), each.offset()));
    return committed;
  }
}
