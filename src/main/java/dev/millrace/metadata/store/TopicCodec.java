package dev.millrace.metadata.store;

import static dev.millrace.model.FieldCodec.readList;
import static dev.millrace.model.FieldCodec.readMap;
import static dev.millrace.model.FieldCodec.readShortList;
import static dev.millrace.model.FieldCodec.readShortMap;
import static dev.millrace.model.FieldCodec.readShortText;
import static dev.millrace.model.FieldCodec.readUuid;
import static dev.millrace.model.FieldCodec.writeList;
import static dev.millrace.model.FieldCodec.writeMap;
import static dev.millrace.model.FieldCodec.writeShortList;
import static dev.millrace.model.FieldCodec.writeShortMap;
import static dev.millrace.model.FieldCodec.writeShortText;
import static dev.millrace.model.FieldCodec.writeUuid;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.PartitionState.LeaderCandidates;
import dev.millrace.metadata.PartitionState.Reassignment;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.settings.TopicSettings;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;

/** The stored form of a {@link Topic}, with its partitions' states and its settings. */
final class TopicCodec {
  /** Each is stored as its position here. */
  private static final List<Placement> PLACEMENTS =
      List.of(
          Placement.UNRECORDED,
          Placement.DEFAULT_COUNT,
          Placement.GIVEN_COUNT,
          Placement.GIVEN_NODES);

  // The flags for the optional fields that end a partition's state.
  private static final int HAS_REASSIGNMENT = 1;
  private static final int HAS_RESUME_OFFSET = 2;

  private TopicCodec() {}

  static void write(ByteBuf out, Topic topic) {
    writeUuid(out, topic.id());
    writeShortText(out, topic.name());
    writePartitions(out, topic.partitions());
    writeSettings(out, topic.settings());
  }

  static Topic read(ByteBuf in) {
    return new Topic(readUuid(in), readShortText(in), readPartitions(in), readSettings(in));
  }

  static void writePartitions(ByteBuf out, List<PartitionState> states) {
    writeList(out, states, state -> writeState(out, state));
  }

  static List<PartitionState> readPartitions(ByteBuf in) {
    return List.copyOf(readList(in, () -> readState(in)));
  }

  static void writePartitionsByIndex(ByteBuf out, Map<Integer, PartitionState> states) {
    writeMap(out, states, out::writeInt, state -> writeState(out, state));
  }

  static Map<Integer, PartitionState> readPartitionsByIndex(ByteBuf in) {
    return readMap(in, in::readInt, () -> readState(in));
  }

  static void writeSettings(ByteBuf out, TopicSettings settings) {
    writeShortMap(
        out,
        settings.overrides(),
        key -> writeShortText(out, key),
        value -> writeShortText(out, value));
  }

  static TopicSettings readSettings(ByteBuf in) {
    return new TopicSettings(readShortMap(in, () -> readShortText(in), () -> readShortText(in)));
  }

  static void writePlacement(ByteBuf out, Placement placement) {
    out.writeByte(PLACEMENTS.indexOf(placement));
  }

  static Placement readPlacement(ByteBuf in) {
    int stored = in.readUnsignedByte();
    if (stored >= PLACEMENTS.size()) {
      throw new UncheckedIOException(
          new IOException("placement " + stored + " comes from a later release"));
    }
    return PLACEMENTS.get(stored);
  }

  private static void writeState(ByteBuf out, PartitionState state) {
    out.writeInt(state.leader()).writeInt(state.leaderEpoch()).writeInt(state.partitionEpoch());
    writeNodes(out, state.replicas());
    writeNodes(out, state.isr());
    writeNodes(out, state.candidates().outOfSync());
    writeNodes(out, state.candidates().eligible());
    writeNodes(out, state.candidates().lastKnownEligible());
    Reassignment reassignment = state.reassignment();
    out.writeByte(
        (reassignment == null ? 0 : HAS_REASSIGNMENT)
            | (state.resumeOffset() == 0 ? 0 : HAS_RESUME_OFFSET));
    if (reassignment != null) {
      writeNodes(out, reassignment.from());
      writeNodes(out, reassignment.to());
    }
    if (state.resumeOffset() != 0) {
      out.writeLong(state.resumeOffset());
    }
  }

  private static PartitionState readState(ByteBuf in) {
    int leader = in.readInt();
    int leaderEpoch = in.readInt();
    int partitionEpoch = in.readInt();
    List<Integer> replicas = readNodes(in);
    List<Integer> isr = readNodes(in);
    var candidates = new LeaderCandidates(readNodes(in), readNodes(in), readNodes(in));
    int flags = in.readUnsignedByte();
    return new PartitionState(
        leader,
        leaderEpoch,
        partitionEpoch,
        replicas,
        isr,
        candidates,
        (flags & HAS_REASSIGNMENT) == 0 ? null : new Reassignment(readNodes(in), readNodes(in)),
        (flags & HAS_RESUME_OFFSET) == 0 ? 0 : in.readLong());
  }

  private static void writeNodes(ByteBuf out, List<Integer> nodes) {
    writeShortList(out, nodes, out::writeInt);
  }

  private static List<Integer> readNodes(ByteBuf in) {
    return List.copyOf(readShortList(in, in::readInt));
  }
}
