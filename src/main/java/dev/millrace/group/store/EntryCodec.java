package dev.millrace.group.store;

import static dev.millrace.coordinator.Fields.fromLaterRelease;
import static dev.millrace.coordinator.Fields.readBytes;
import static dev.millrace.coordinator.Fields.readCount;
import static dev.millrace.coordinator.Fields.readList;
import static dev.millrace.coordinator.Fields.readOptionalText;
import static dev.millrace.coordinator.Fields.readPartition;
import static dev.millrace.coordinator.Fields.readText;
import static dev.millrace.coordinator.Fields.readWhole;
import static dev.millrace.coordinator.Fields.writeBytes;
import static dev.millrace.coordinator.Fields.writeList;
import static dev.millrace.coordinator.Fields.writeOptionalText;
import static dev.millrace.coordinator.Fields.writePartition;
import static dev.millrace.coordinator.Fields.writeText;
import static dev.millrace.coordinator.Fields.written;

import dev.millrace.coordinator.Fields;
import dev.millrace.group.api.Bytes;
import dev.millrace.group.api.Caller;
import dev.millrace.group.api.ClassicRequest.Offer;
import dev.millrace.group.api.GroupState;
import dev.millrace.model.PartitionId;
import dev.millrace.record.Message;
import io.netty.buffer.ByteBuf;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An entry as the key and value of a record.
 *
 * <pre>
 * key:   kind (1 byte), group id, then the components of the {@link Key} in order
 * value: kind (1 byte), version (1 byte), then the components of the {@link Value} in order
 * </pre>
 *
 * Fields are as in {@link Fields}. A key has no version, because compaction compares its bytes: a
 * new layout is a new kind.
 */
public final class EntryCodec {
  private static final int VERSION = 0;

  private static final int HEAD_KEY = 1;
  private static final int VACANCY_KEY = 2;
  private static final int MEMBER_KEY = 3;
  private static final int OFFSET_KEY = 4;
  private static final int PENDING_KEY = 5;
  private static final int MARKER_KEY = 6;

  private static final int OFFSET = 1;
  private static final int VACANCY = 2;
  private static final int CLASSIC_HEAD = 3;
  private static final int CLASSIC_MEMBER = 4;
  private static final int ASSIGNED_HEAD = 5;
  private static final int ASSIGNED_MEMBER = 6;
  private static final int PENDING = 7;
  private static final int MARKER = 8;

  /** A state is stored as its place here. */
  private static final List<GroupState> CLASSIC_STATES =
      List.of(
          GroupState.EMPTY,
          GroupState.PREPARING_REBALANCE,
          GroupState.COMPLETING_REBALANCE,
          GroupState.STABLE);

  private EntryCodec() {}

  public static Message encode(Entry entry, long nowMs) {
    Value value = entry.value();
    return new Message(
        nowMs,
        written(out -> writeKey(out, entry.groupId(), entry.key())),
        value == null ? null : written(out -> writeValue(out, value)),
        List.of());
  }

  /** Throws an unchecked exception for anything but one whole entry of a known kind and version. */
  public static Entry decode(byte @Nullable [] key, byte @Nullable [] value) {
    if (key == null) {
      throw new IllegalArgumentException("the record has no key");
    }
    Value decoded = value == null ? null : readWhole(value, EntryCodec::readValue);
    return readWhole(
        key,
        in -> {
          int kind = in.readByte();
          return new Entry(readText(in), readKey(kind, in), decoded);
        });
  }

  private static void writeKey(ByteBuf out, String groupId, Key key) {
    if (key instanceof Key.Offset offset) {
      writeText(out.writeByte(OFFSET_KEY), groupId);
      writePartition(out, offset.partition());
    } else if (key instanceof Key.Pending pending) {
      writeText(out.writeByte(PENDING_KEY), groupId);
      writePartition(out.writeLong(pending.producerId()), pending.partition());
    } else if (key instanceof Key.Marker marker) {
      writeText(out.writeByte(MARKER_KEY), groupId);
      out.writeLong(marker.producerId());
    } else if (key instanceof Key.Member member) {
      writeText(out.writeByte(MEMBER_KEY), groupId);
      writeText(out, member.id());
    } else {
      writeText(out.writeByte(key instanceof Key.Head ? HEAD_KEY : VACANCY_KEY), groupId);
    }
  }

  private static Key readKey(int kind, ByteBuf in) {
    return switch (kind) {
      case HEAD_KEY -> Key.HEAD;
      case VACANCY_KEY -> Key.VACANCY;
      case MEMBER_KEY -> new Key.Member(readText(in));
      case OFFSET_KEY -> new Key.Offset(readPartition(in));
      case PENDING_KEY -> new Key.Pending(in.readLong(), readPartition(in));
      case MARKER_KEY -> new Key.Marker(in.readLong());
      default -> throw fromLaterRelease("key kind " + kind);
    };
  }

  private static void writeValue(ByteBuf out, Value value) {
    if (value instanceof Value.Offset offset) {
      writeOffset(begin(out, OFFSET), offset);
    } else if (value instanceof Value.Pending pending) {
      writeOffset(begin(out, PENDING), pending.offset());
      out.writeLong(pending.voucher());
    } else if (value instanceof Value.Marker marker) {
      begin(out, MARKER).writeLong(marker.decision()).writeLong(marker.arrivedMs());
    } else if (value instanceof Value.Vacancy vacancy) {
      begin(out, VACANCY).writeLong(vacancy.sinceMs());
    } else if (value instanceof Value.ClassicHead head) {
      begin(out, CLASSIC_HEAD).writeInt(head.generation());
      out.writeByte(CLASSIC_STATES.indexOf(head.state()));
      writeText(out, head.protocolType());
      writeText(out, head.protocol());
      writeText(out, head.leaderId());
    } else if (value instanceof Value.ClassicMember member) {
      writeClassicMember(begin(out, CLASSIC_MEMBER), member);
    } else if (value instanceof Value.AssignedHead head) {
      begin(out, ASSIGNED_HEAD).writeInt(head.epoch());
    } else {
      writeAssignedMember(begin(out, ASSIGNED_MEMBER), (Value.AssignedMember) value);
    }
  }

  private static ByteBuf begin(ByteBuf out, int kind) {
    return out.writeByte(kind).writeByte(VERSION);
  }

  private static Value readValue(ByteBuf in) {
    int kind = in.readByte();
    int version = in.readByte();
    if (version != VERSION) {
      throw fromLaterRelease("version " + version);
    }
    return switch (kind) {
      case OFFSET -> readOffset(in);
      case PENDING -> new Value.Pending(readOffset(in), in.readLong());
      case MARKER -> new Value.Marker(in.readLong(), in.readLong());
      case VACANCY -> new Value.Vacancy(in.readLong());
      case CLASSIC_HEAD ->
          new Value.ClassicHead(
              in.readInt(),
              CLASSIC_STATES.get(in.readByte()),
              readText(in),
              readText(in),
              readText(in));
      case CLASSIC_MEMBER -> readClassicMember(in);
      case ASSIGNED_HEAD -> new Value.AssignedHead(in.readInt());
      case ASSIGNED_MEMBER ->
          new Value.AssignedMember(readProfile(in), in.readInt(), in.readInt(), readHolding(in));
      default -> throw fromLaterRelease("value kind " + kind);
    };
  }

  private static void writeOffset(ByteBuf out, Value.Offset offset) {
    out.writeLong(offset.offset()).writeInt(offset.leaderEpoch());
    writeText(out, offset.metadata());
    out.writeLong(offset.committedMs()).writeLong(offset.retentionMs());
  }

  private static Value.Offset readOffset(ByteBuf in) {
    return new Value.Offset(
        in.readLong(), in.readInt(), readText(in), in.readLong(), in.readLong());
  }

  private static void writeClassicMember(ByteBuf out, Value.ClassicMember member) {
    writeOptionalText(out, member.instanceId());
    writeCaller(out, member.client());
    out.writeInt(member.sessionTimeoutMs()).writeInt(member.rebalanceTimeoutMs());
    writeList(
        out,
        member.offers(),
        offer -> {
          writeText(out, offer.protocol());
          writeBytes(out, offer.metadata().array());
        });
    writeBytes(out, member.assignment().array());
  }

  private static Value readClassicMember(ByteBuf in) {
    return new Value.ClassicMember(
        readOptionalText(in),
        readCaller(in),
        in.readInt(),
        in.readInt(),
        readList(in, () -> new Offer(readText(in), new Bytes(readBytes(in)))),
        new Bytes(readBytes(in)));
  }

  private static void writeAssignedMember(ByteBuf out, Value.AssignedMember member) {
    Value.Profile profile = member.profile();
    writeOptionalText(out, profile.instanceId());
    writeOptionalText(out, profile.rackId());
    writeCaller(out, profile.client());
    out.writeInt(profile.rebalanceTimeoutMs());
    writeList(out, profile.topics(), topic -> writeText(out, topic));
    writeText(out, profile.pattern());
    writeText(out, profile.assignor());
    out.writeInt(member.epoch()).writeInt(member.previousEpoch());
    Holding holding = member.holding();
    writeList(
        out,
        holding.since().entrySet(),
        held -> {
          writePartition(out, held.getKey());
          out.writeInt(held.getValue()).writeBoolean(holding.revoking().contains(held.getKey()));
        });
  }

  private static Value.Profile readProfile(ByteBuf in) {
    return new Value.Profile(
        readOptionalText(in),
        readOptionalText(in),
        readCaller(in),
        in.readInt(),
        readList(in, () -> readText(in)),
        readText(in),
        readText(in));
  }

  private static Holding readHolding(ByteBuf in) {
    Map<PartitionId, Integer> since = new LinkedHashMap<>();
    Set<PartitionId> revoking = new LinkedHashSet<>();
    for (int left = readCount(in); left > 0; left--) {
      PartitionId partition = readPartition(in);
      since.put(partition, in.readInt());
      if (in.readBoolean()) {
        revoking.add(partition);
      }
    }
    return new Holding(since, revoking);
  }

  private static void writeCaller(ByteBuf out, Caller client) {
    writeText(out, client.id());
    writeText(out, client.host());
  }

  private static Caller readCaller(ByteBuf in) {
    return new Caller(readText(in), readText(in));
  }
}
