package dev.millrace.group.store;

import static dev.millrace.model.FieldCodec.fromBytes;
import static dev.millrace.model.FieldCodec.fromLaterRelease;
import static dev.millrace.model.FieldCodec.readBytes;
import static dev.millrace.model.FieldCodec.readCount;
import static dev.millrace.model.FieldCodec.readList;
import static dev.millrace.model.FieldCodec.readOptionalText;
import static dev.millrace.model.FieldCodec.readPartition;
import static dev.millrace.model.FieldCodec.readText;
import static dev.millrace.model.FieldCodec.toBytes;
import static dev.millrace.model.FieldCodec.writeBytes;
import static dev.millrace.model.FieldCodec.writeList;
import static dev.millrace.model.FieldCodec.writeOptionalText;
import static dev.millrace.model.FieldCodec.writePartition;
import static dev.millrace.model.FieldCodec.writeText;

import dev.millrace.coordinator.CoordinatorRecordSerde;
import dev.millrace.group.api.ClassicGroupRequest.MemberProtocol;
import dev.millrace.group.api.ClientInfo;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.OpaqueBytes;
import dev.millrace.model.FieldCodec;
import dev.millrace.model.PartitionId;
import dev.millrace.record.RecordContents;
import io.netty.buffer.ByteBuf;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The stored format of a {@link GroupRecord}.
 *
 * <pre>
 * key:   kind (1 byte), group id, then the components of the {@link GroupKey} in order
 * value: kind (1 byte), version (1 byte), then the components of the {@link GroupValue} in order
 * </pre>
 *
 * Fields are as in {@link FieldCodec}. A key has no version, because compaction compares its bytes:
 * a new layout is a new kind.
 */
public final class GroupRecordSerde implements CoordinatorRecordSerde<GroupRecord> {
  private static final int VERSION = 0;

  private static final int GROUP_METADATA_KEY = 1;
  private static final int EMPTY_SINCE_KEY = 2;
  private static final int MEMBER_KEY = 3;
  private static final int OFFSET_KEY = 4;
  private static final int PENDING_OFFSET_KEY = 5;
  private static final int TXN_MARKER_KEY = 6;

  private static final int OFFSET = 1;
  private static final int EMPTY_SINCE = 2;
  private static final int CLASSIC_GROUP = 3;
  private static final int CLASSIC_MEMBER = 4;
  private static final int CONSUMER_GROUP = 5;
  private static final int CONSUMER_MEMBER = 6;
  private static final int PENDING_OFFSET = 7;
  private static final int TXN_MARKER = 8;

  /** A state is stored as its index in this list. */
  private static final List<GroupState> CLASSIC_STATES =
      List.of(
          GroupState.EMPTY,
          GroupState.PREPARING_REBALANCE,
          GroupState.COMPLETING_REBALANCE,
          GroupState.STABLE);

  private record CompactionKey(String groupId, GroupKey key) {}

  @Override
  public RecordContents encode(GroupRecord record, long nowMs) {
    GroupValue value = record.value();
    return new RecordContents(
        nowMs,
        toBytes(out -> writeKey(out, record.groupId(), record.key())),
        value == null ? null : toBytes(out -> writeValue(out, value)),
        List.of());
  }

  /**
   * Throws an unchecked exception for anything but one whole record of a known kind and version.
   */
  @Override
  public GroupRecord decode(byte @Nullable [] key, byte @Nullable [] value) {
    if (key == null) {
      throw new IllegalArgumentException("the record has no key");
    }
    GroupValue decoded = value == null ? null : fromBytes(value, GroupRecordSerde::readValue);
    return fromBytes(
        key,
        in -> {
          int kind = in.readByte();
          return new GroupRecord(readText(in), readKey(kind, in), decoded);
        });
  }

  @Override
  public Object compactionKey(GroupRecord record) {
    return new CompactionKey(record.groupId(), record.key());
  }

  @Override
  public boolean isTombstone(GroupRecord record) {
    return record.value() == null;
  }

  private static void writeKey(ByteBuf out, String groupId, GroupKey key) {
    if (key instanceof GroupKey.Offset offset) {
      writeText(out.writeByte(OFFSET_KEY), groupId);
      writePartition(out, offset.partition());
    } else if (key instanceof GroupKey.PendingOffset pending) {
      writeText(out.writeByte(PENDING_OFFSET_KEY), groupId);
      writePartition(out.writeLong(pending.producerId()), pending.partition());
    } else if (key instanceof GroupKey.TxnMarker marker) {
      writeText(out.writeByte(TXN_MARKER_KEY), groupId);
      out.writeLong(marker.producerId());
    } else if (key instanceof GroupKey.Member member) {
      writeText(out.writeByte(MEMBER_KEY), groupId);
      writeText(out, member.id());
    } else {
      writeText(
          out.writeByte(
              key instanceof GroupKey.GroupMetadata ? GROUP_METADATA_KEY : EMPTY_SINCE_KEY),
          groupId);
    }
  }

  private static GroupKey readKey(int kind, ByteBuf in) {
    return switch (kind) {
      case GROUP_METADATA_KEY -> GroupKey.METADATA;
      case EMPTY_SINCE_KEY -> GroupKey.EMPTY_SINCE;
      case MEMBER_KEY -> new GroupKey.Member(readText(in));
      case OFFSET_KEY -> new GroupKey.Offset(readPartition(in));
      case PENDING_OFFSET_KEY -> new GroupKey.PendingOffset(in.readLong(), readPartition(in));
      case TXN_MARKER_KEY -> new GroupKey.TxnMarker(in.readLong());
      default -> throw fromLaterRelease("key kind " + kind);
    };
  }

  private static void writeValue(ByteBuf out, GroupValue value) {
    if (value instanceof GroupValue.Offset offset) {
      writeOffset(begin(out, OFFSET), offset);
    } else if (value instanceof GroupValue.PendingOffset pending) {
      writeOffset(begin(out, PENDING_OFFSET), pending.offset());
      out.writeLong(pending.verifiedPosition());
    } else if (value instanceof GroupValue.TxnMarker marker) {
      begin(out, TXN_MARKER).writeLong(marker.decisionPosition()).writeLong(marker.arrivedMs());
    } else if (value instanceof GroupValue.EmptySince emptySince) {
      begin(out, EMPTY_SINCE).writeLong(emptySince.sinceMs());
    } else if (value instanceof GroupValue.ClassicMetadata group) {
      begin(out, CLASSIC_GROUP).writeInt(group.generation());
      out.writeByte(CLASSIC_STATES.indexOf(group.state()));
      writeText(out, group.protocolType());
      writeText(out, group.protocol());
      writeText(out, group.leaderId());
    } else if (value instanceof GroupValue.ClassicMember member) {
      writeClassicMember(begin(out, CLASSIC_MEMBER), member);
    } else if (value instanceof GroupValue.ConsumerMetadata group) {
      begin(out, CONSUMER_GROUP).writeInt(group.epoch());
    } else {
      writeConsumerMember(begin(out, CONSUMER_MEMBER), (GroupValue.ConsumerMember) value);
    }
  }

  private static ByteBuf begin(ByteBuf out, int kind) {
    return out.writeByte(kind).writeByte(VERSION);
  }

  private static GroupValue readValue(ByteBuf in) {
    int kind = in.readByte();
    int version = in.readByte();
    if (version != VERSION) {
      throw fromLaterRelease("version " + version);
    }
    return switch (kind) {
      case OFFSET -> readOffset(in);
      case PENDING_OFFSET -> new GroupValue.PendingOffset(readOffset(in), in.readLong());
      case TXN_MARKER -> new GroupValue.TxnMarker(in.readLong(), in.readLong());
      case EMPTY_SINCE -> new GroupValue.EmptySince(in.readLong());
      case CLASSIC_GROUP ->
          new GroupValue.ClassicMetadata(
              in.readInt(),
              CLASSIC_STATES.get(in.readByte()),
              readText(in),
              readText(in),
              readText(in));
      case CLASSIC_MEMBER -> readClassicMember(in);
      case CONSUMER_GROUP -> new GroupValue.ConsumerMetadata(in.readInt());
      case CONSUMER_MEMBER ->
          new GroupValue.ConsumerMember(
              readMemberMetadata(in), in.readInt(), in.readInt(), readAssignment(in));
      default -> throw fromLaterRelease("value kind " + kind);
    };
  }

  private static void writeOffset(ByteBuf out, GroupValue.Offset offset) {
    out.writeLong(offset.offset()).writeInt(offset.leaderEpoch());
    writeText(out, offset.metadata());
    out.writeLong(offset.committedMs()).writeLong(offset.retentionMs());
  }

  private static GroupValue.Offset readOffset(ByteBuf in) {
    return new GroupValue.Offset(
        in.readLong(), in.readInt(), readText(in), in.readLong(), in.readLong());
  }

  private static void writeClassicMember(ByteBuf out, GroupValue.ClassicMember member) {
    writeOptionalText(out, member.instanceId());
    writeClient(out, member.client());
    out.writeInt(member.sessionTimeoutMs()).writeInt(member.rebalanceTimeoutMs());
    writeList(
        out,
        member.protocols(),
        protocol -> {
          writeText(out, protocol.protocol());
          writeBytes(out, protocol.metadata().array());
        });
    writeBytes(out, member.assignment().array());
  }

  private static GroupValue readClassicMember(ByteBuf in) {
    return new GroupValue.ClassicMember(
        readOptionalText(in),
        readClient(in),
        in.readInt(),
        in.readInt(),
        readList(in, () -> new MemberProtocol(readText(in), new OpaqueBytes(readBytes(in)))),
        new OpaqueBytes(readBytes(in)));
  }

  private static void writeConsumerMember(ByteBuf out, GroupValue.ConsumerMember member) {
    GroupValue.MemberMetadata metadata = member.metadata();
    writeOptionalText(out, metadata.instanceId());
    writeOptionalText(out, metadata.rackId());
    writeClient(out, metadata.client());
    out.writeInt(metadata.rebalanceTimeoutMs());
    writeList(out, metadata.topics(), topic -> writeText(out, topic));
    writeText(out, metadata.pattern());
    writeText(out, metadata.assignor());
    out.writeInt(member.epoch()).writeInt(member.previousEpoch());
    CurrentAssignment assignment = member.assignment();
    writeList(
        out,
        assignment.ownedSince().entrySet(),
        owned -> {
          writePartition(out, owned.getKey());
          out.writeInt(owned.getValue())
              .writeBoolean(assignment.revoking().contains(owned.getKey()));
        });
  }

  private static GroupValue.MemberMetadata readMemberMetadata(ByteBuf in) {
    return new GroupValue.MemberMetadata(
        readOptionalText(in),
        readOptionalText(in),
        readClient(in),
        in.readInt(),
        readList(in, () -> readText(in)),
        readText(in),
        readText(in));
  }

  private static CurrentAssignment readAssignment(ByteBuf in) {
    Map<PartitionId, Integer> since = new LinkedHashMap<>();
    Set<PartitionId> revoking = new LinkedHashSet<>();
    for (int left = readCount(in); left > 0; left--) {
      PartitionId partition = readPartition(in);
      since.put(partition, in.readInt());
      if (in.readBoolean()) {
        revoking.add(partition);
      }
    }
    return new CurrentAssignment(since, revoking);
  }

  private static void writeClient(ByteBuf out, ClientInfo client) {
    writeText(out, client.id());
    writeText(out, client.host());
  }

  private static ClientInfo readClient(ByteBuf in) {
    return new ClientInfo(readText(in), readText(in));
  }
}
