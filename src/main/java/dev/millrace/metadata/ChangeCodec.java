package dev.millrace.metadata;

import dev.millrace.metadata.Change.ClusterFormed;
import dev.millrace.metadata.Change.NodeStarted;
import dev.millrace.metadata.Change.PartitionsAdded;
import dev.millrace.metadata.Change.ProducerIdsReserved;
import dev.millrace.metadata.Change.SettingsChanged;
import dev.millrace.metadata.Change.TopicCreated;
import dev.millrace.metadata.Change.TopicDeleted;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Changes as they are stored: a kind byte, then the fields in order. A kind's layout never changes;
 * a new layout is a new kind.
 */
final class ChangeCodec {
  private static final int CLUSTER_FORMED = 1;
  private static final int TOPIC_CREATED = 2;
  private static final int PARTITIONS_ADDED = 3;
  private static final int SETTINGS_CHANGED = 4;
  private static final int TOPIC_DELETED = 5;
  private static final int PRODUCER_IDS_RESERVED = 6;
  private static final int NODE_STARTED = 7;

  private ChangeCodec() {}

  static byte[] encode(List<Change> changes) throws IOException {
    var bytes = new ByteArrayOutputStream();
    var out = new DataOutputStream(bytes);
    for (Change change : changes) {
      write(change, out);
    }
    return bytes.toByteArray();
  }

  static List<Change> decode(byte[] bytes) throws IOException {
    var in = new DataInputStream(new ByteArrayInputStream(bytes));
    List<Change> changes = new ArrayList<>();
    while (in.available() > 0) {
      changes.add(read(in));
    }
    return changes;
  }

  private static void write(Change change, DataOutputStream out) throws IOException {
    if (change instanceof ClusterFormed formed) {
      out.write(CLUSTER_FORMED);
      writeId(formed.clusterId(), out);
    } else if (change instanceof TopicCreated created) {
      out.write(TOPIC_CREATED);
      writeId(created.topic().id(), out);
      out.writeUTF(created.topic().name());
      writePlacements(created.topic().partitions(), out);
      writeSettings(created.topic().settings(), out);
    } else if (change instanceof PartitionsAdded added) {
      out.write(PARTITIONS_ADDED);
      writeId(added.topicId(), out);
      writePlacements(added.added(), out);
    } else if (change instanceof SettingsChanged changed) {
      out.write(SETTINGS_CHANGED);
      writeId(changed.topicId(), out);
      writeSettings(changed.settings(), out);
    } else if (change instanceof TopicDeleted deleted) {
      out.write(TOPIC_DELETED);
      writeId(deleted.topicId(), out);
    } else if (change instanceof ProducerIdsReserved reserved) {
      out.write(PRODUCER_IDS_RESERVED);
      out.writeLong(reserved.next());
    } else if (change instanceof NodeStarted started) {
      out.write(NODE_STARTED);
      out.writeInt(started.node());
    } else {
      throw new IllegalArgumentException("No stored form for " + change);
    }
  }

  private static Change read(DataInputStream in) throws IOException {
    int kind = in.readUnsignedByte();
    return switch (kind) {
      case CLUSTER_FORMED -> new ClusterFormed(readId(in));
      case TOPIC_CREATED ->
          new TopicCreated(
              new Topic(readId(in), in.readUTF(), readPlacements(in), readSettings(in)));
      case PARTITIONS_ADDED -> new PartitionsAdded(readId(in), readPlacements(in));
      case SETTINGS_CHANGED -> new SettingsChanged(readId(in), readSettings(in));
      case TOPIC_DELETED -> new TopicDeleted(readId(in));
      case PRODUCER_IDS_RESERVED -> new ProducerIdsReserved(in.readLong());
      case NODE_STARTED -> new NodeStarted(in.readInt());
      default -> throw new IOException("a change of kind " + kind + " comes from a later release");
    };
  }

  private static void writeId(UUID id, DataOutputStream out) throws IOException {
    out.writeLong(id.getMostSignificantBits());
    out.writeLong(id.getLeastSignificantBits());
  }

  private static UUID readId(DataInputStream in) throws IOException {
    return new UUID(in.readLong(), in.readLong());
  }

  private static void writePlacements(List<Placement> placements, DataOutputStream out)
      throws IOException {
    out.writeInt(placements.size());
    for (Placement placement : placements) {
      out.writeInt(placement.leader());
      out.writeInt(placement.leaderEpoch());
      writeNodes(placement.replicas(), out);
      writeNodes(placement.inSync(), out);
    }
  }

  private static List<Placement> readPlacements(DataInputStream in) throws IOException {
    List<Placement> placements = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      placements.add(new Placement(in.readInt(), in.readInt(), readNodes(in), readNodes(in)));
    }
    return List.copyOf(placements);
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

  private static void writeSettings(TopicSettings settings, DataOutputStream out)
      throws IOException {
    out.writeShort(settings.overrides().size());
    for (Map.Entry<String, String> setting : settings.overrides().entrySet()) {
      out.writeUTF(setting.getKey());
      out.writeUTF(setting.getValue());
    }
  }

  private static TopicSettings readSettings(DataInputStream in) throws IOException {
    Map<String, String> overrides = new HashMap<>();
    for (int left = in.readUnsignedShort(); left > 0; left--) {
      overrides.put(in.readUTF(), in.readUTF());
    }
    return new TopicSettings(overrides);
  }
}
