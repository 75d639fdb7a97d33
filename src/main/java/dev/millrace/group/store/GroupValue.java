package dev.millrace.group.store;

import dev.millrace.group.api.ClassicGroupRequest.MemberProtocol;
import dev.millrace.group.api.ClientInfo;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.OpaqueBytes;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is stored under a {@link GroupKey}. Times are by the wall clock. */
public sealed interface GroupValue {
  /** About how much memory the value's variable-size parts take. */
  default long variableBytes() {
    return 0;
  }

  private static long bytesOf(@Nullable String... texts) {
    return Arrays.stream(texts).mapToLong(text -> text == null ? 0 : 40 + text.length()).sum();
  }

  /** A {@code retentionMs} of 0 selects the broker's setting. */
  record Offset(long offset, int leaderEpoch, String metadata, long committedMs, long retentionMs)
      implements GroupValue {
    @Override
    public long variableBytes() {
      return metadata.length();
    }
  }

  /** {@code verifiedPosition} is a position in the transaction log. */
  record PendingOffset(Offset offset, long verifiedPosition) implements GroupValue {
    @Override
    public long variableBytes() {
      return offset.variableBytes();
    }
  }

  /** {@code decisionPosition} is a position in the transaction log. */
  record TxnMarker(long decisionPosition, long arrivedMs) implements GroupValue {}

  record EmptySince(long sinceMs) implements GroupValue {}

  /** The protocol and the leader are "" while there are none. */
  record ClassicMetadata(
      int generation, GroupState state, String protocolType, String protocol, String leaderId)
      implements GroupValue {
    @Override
    public long variableBytes() {
      return bytesOf(protocolType, protocol, leaderId);
    }

    public ClassicMetadata withState(GroupState next) {
      return new ClassicMetadata(generation, next, protocolType, protocol, leaderId);
    }

    public ClassicMetadata withLeader(String memberId) {
      return new ClassicMetadata(generation, state, protocolType, protocol, memberId);
    }
  }

  record ClassicMember(
      @Nullable String instanceId,
      ClientInfo client,
      int sessionTimeoutMs,
      int rebalanceTimeoutMs,
      List<MemberProtocol> protocols,
      OpaqueBytes assignment)
      implements GroupValue {
    @Override
    public long variableBytes() {
      return bytesOf(instanceId, client.id(), client.host())
          + assignment.size()
          + protocols.stream()
              .mapToLong(each -> 64 + bytesOf(each.protocol()) + each.metadata().size())
              .sum();
    }

    public ClassicMember withAssignment(OpaqueBytes newAssignment) {
      return new ClassicMember(
          instanceId, client, sessionTimeoutMs, rebalanceTimeoutMs, protocols, newAssignment);
    }
  }

  /** The newest epoch that any member was given. */
  record ConsumerMetadata(int epoch) implements GroupValue {}

  /**
   * {@code previousEpoch} is the epoch that the member still has if it missed the last response.
   */
  record ConsumerMember(
      MemberMetadata metadata, int epoch, int previousEpoch, CurrentAssignment assignment)
      implements GroupValue {
    @Override
    public long variableBytes() {
      ClientInfo client = metadata.client();
      return bytesOf(metadata.instanceId(), metadata.rackId(), metadata.pattern())
          + bytesOf(client.id(), client.host())
          + metadata.topics().stream().mapToLong(topic -> bytesOf(topic)).sum()
          + 128L * assignment.ownedSince().size();
    }
  }

  /**
   * What a consumer-protocol member has sent in its heartbeats. "" is no pattern, or any assignor.
   */
  record MemberMetadata(
      @Nullable String instanceId,
      @Nullable String rackId,
      ClientInfo client,
      int rebalanceTimeoutMs,
      List<String> topics,
      String pattern,
      String assignor) {}
}
