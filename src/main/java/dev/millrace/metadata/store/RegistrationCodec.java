package dev.millrace.metadata.store;

import dev.millrace.config.HostPort;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.PartitionState.LeaderCandidates;
import dev.millrace.metadata.PartitionState.Reassignment;
import dev.millrace.metadata.settings.TopicSettings;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The stored form of what changes are made of. A list has its length first, a null a flag. */
final class RegistrationCodec {
  private RegistrationCodec() {}

  static void writeId(UUID id, DataOutputStream out) throws IOException {
    out.writeLong(id.getMostSignificantBits());
    out.writeLong(id.getLeastSignificantBits());
  }

  static UUID readId(DataInputStream in) throws IOException {
    return new UUID(in.readLong(), in.readLong());
  }

  static void writePlacements(List<PartitionState> placements, DataOutputStream out)
      throws IOException {
    out.writeInt(placements.size());
    for (PartitionState partitionState : placements) {
      writePlacement(partitionState, out);
    }
  }

  static List<PartitionState> readPlacements(DataInputStream in) throws IOException {
    List<PartitionState> placements = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      placements.add(readPlacement(in));
    }
    return List.copyOf(placements);
  }

  static void writePlacement(PartitionState partitionState, DataOutputStream out)
      throws IOException {
    out.writeInt(partitionState.leader());
    out.writeInt(partitionState.leaderEpoch());
    out.writeInt(partitionState.partitionEpoch());
    writeNodes(partitionState.replicas(), out);
    writeNodes(partitionState.isr(), out);
    writeNodes(partitionState.candidates().outOfSync(), out);
    writeNodes(partitionState.candidates().eligible(), out);
    writeNodes(partitionState.candidates().lastKnownEligible(), out);
    Reassignment move = partitionState.reassignment();
    out.writeBoolean(move != null);
    if (move != null) {
      writeNodes(move.from(), out);
      writeNodes(move.to(), out);
    }
  }

  static PartitionState readPlacement(DataInputStream in) throws IOException {
    return new PartitionState(
        in.readInt(),
        in.readInt(),
        in.readInt(),
        readNodes(in),
        readNodes(in),
        new LeaderCandidates(readNodes(in), readNodes(in), readNodes(in)),
        in.readBoolean() ? new Reassignment(readNodes(in), readNodes(in)) : null);
  }

  static void writeMember(NodeRegistration member, DataOutputStream out) throws IOException {
    NodeInfo node = member.node();
    out.writeInt(node.id());
    writeId(node.folderId(), out);
    writeId(node.incarnation(), out);
    out.writeBoolean(node.rack() != null);
    if (node.rack() != null) {
      out.writeUTF(node.rack());
    }
    writeAddress(node.peer(), out);
    out.writeShort(node.listeners().size());
    for (Map.Entry<String, HostPort> listener : new TreeMap<>(node.listeners()).entrySet()) {
      out.writeUTF(listener.getKey());
      out.writeUTF(listener.getValue().host());
      out.writeInt(listener.getValue().port());
    }
    writeAddress(node.http(), out);
    out.writeInt(node.loops());
    out.writeInt(node.protocolVersion());
    out.writeInt(node.formatVersion());
    out.writeBoolean(member.fenced());
    out.writeLong(member.fencedAtVersion());
    out.writeBoolean(member.leaving());
  }

  static NodeRegistration readMember(DataInputStream in) throws IOException {
    var node =
        new NodeInfo(
            in.readInt(),
            readId(in),
            readId(in),
            in.readBoolean() ? in.readUTF() : null,
            readAddress(in),
            readListeners(in),
            readAddress(in),
            in.readInt(),
            in.readInt(),
            in.readInt());
    return new NodeRegistration(node, in.readBoolean(), in.readLong(), in.readBoolean());
  }

  private static Map<String, HostPort> readListeners(DataInputStream in) throws IOException {
    Map<String, HostPort> listeners = new TreeMap<>();
    for (int left = in.readUnsignedShort(); left > 0; left--) {
      listeners.put(in.readUTF(), new HostPort(in.readUTF(), in.readInt()));
    }
    return listeners;
  }

  private static void writeAddress(@Nullable HostPort address, DataOutputStream out)
      throws IOException {
    out.writeBoolean(address != null);
    if (address != null) {
      out.writeUTF(address.host());
      out.writeInt(address.port());
    }
  }

  private static @Nullable HostPort readAddress(DataInputStream in) throws IOException {
    return in.readBoolean() ? new HostPort(in.readUTF(), in.readInt()) : null;
  }

  private static void writeNodes(List<Integer> nodes, DataOutputStream out) throws IOException {
    out.writeShort(nodes.size());
    for (int node : nodes) {
      out.writeInt(node);
    }
  }

  private static List<Integer> readNodes(DataInputStream in) throws IOException {
    List<Integer> nodes = new ArrayList<>();
    for (int left = in.readUnsignedShort(); left > 0; left--) {
      nodes.add(in.readInt());
    }
    return List.copyOf(nodes);
  }

  static void writeSettings(TopicSettings settings, DataOutputStream out) throws IOException {
    out.writeShort(settings.overrides().size());
    for (Map.Entry<String, String> setting : settings.overrides().entrySet()) {
      out.writeUTF(setting.getKey());
      out.writeUTF(setting.getValue());
    }
  }

  static TopicSettings readSettings(DataInputStream in) throws IOException {
    Map<String, String> overrides = new HashMap<>();
    for (int left = in.readUnsignedShort(); left > 0; left--) {
      overrides.put(in.readUTF(), in.readUTF());
    }
    return new TopicSettings(overrides);
  }
}
