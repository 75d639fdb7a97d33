package dev.millrace.group.store;

import dev.millrace.group.api.Bytes;
import dev.millrace.group.api.Caller;
import dev.millrace.group.api.ClassicRequest.Offer;
import dev.millrace.group.api.GroupState;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is stored under a {@link Key}. Times are by the wall clock. */
public sealed interface Value {
  /** About how much memory the value's parts of no fixed size take. */
  default long variableBytes() {
    return 0;
  }

  private static long bytesOf(@Nullable String... texts) {
    return Arrays.stream(texts).mapToLong(text -> text == null ? 0 : 40 + text.length()).sum();
  }

  /** A {@code retentionMs} of 0 leaves the matter to the broker. */
  record Offset(long offset, int leaderEpoch, String metadata, long committedMs, long retentionMs)
      implements Value {
    @Override
    public long variableBytes() {
      return metadata.length();
    }
  }

  /** {@code voucher} is a position in the log of the transaction's coordinator. */
  record Pending(Offset offset, long voucher) implements Value {
    @Override
    public long variableBytes() {
      return offset.variableBytes();
    }
  }

  /** {@code decision} is a position in the log of the transaction's coordinator. */
  record Marker(long decision, long arrivedMs) implements Value {}

  record Vacancy(long sinceMs) implements Value {}

  /** The protocol and the leader are "" while there are none. */
  record ClassicHead(
      int generation, GroupState state, String protocolType, String protocol, String leaderId)
      implements Value {
    @Override
    public long variableBytes() {
      return bytesOf(protocolType, protocol, leaderId);
    }

    public ClassicHead in(GroupState next) {
      return new ClassicHead(generation, next, protocolType, protocol, leaderId);
    }

    public ClassicHead ledBy(String memberId) {
      return new ClassicHead(generation, state, protocolType, protocol, memberId);
    }
  }

  record ClassicMember(
      @Nullable String instanceId,
      Caller client,
      int sessionTimeoutMs,
      int rebalanceTimeoutMs,
      List<Offer> offers,
      Bytes assignment)
      implements Value {
    @Override
    public long variableBytes() {
      return bytesOf(instanceId, client.id(), client.host())
          + assignment.size()
          + offers.stream().mapToLong(o -> 64 + bytesOf(o.protocol()) + o.metadata().size()).sum();
    }

    public ClassicMember with(Bytes newAssignment) {
      return new ClassicMember(
          instanceId, client, sessionTimeoutMs, rebalanceTimeoutMs, offers, newAssignment);
    }
  }

  /** The newest epoch that any member was given. */
  record AssignedHead(int epoch) implements Value {}

  /** {@code previousEpoch} is what the member still believes in if it missed the last answer. */
  record AssignedMember(Profile profile, int epoch, int previousEpoch, Holding holding)
      implements Value {
    @Override
    public long variableBytes() {
      Caller client = profile.client();
      return bytesOf(profile.instanceId(), profile.rackId(), profile.pattern())
          + bytesOf(client.id(), client.host())
          + profile.topics().stream().mapToLong(topic -> bytesOf(topic)).sum()
          + 128L * holding.since().size();
    }
  }

  /** What a broker-assigned consumer has said of itself. "" is no pattern, or any assignor. */
  record Profile(
      @Nullable String instanceId,
      @Nullable String rackId,
      Caller client,
      int rebalanceTimeoutMs,
      List<String> topics,
      String pattern,
      String assignor) {}
}
