package dev.millrace.metadata.store;

import static dev.millrace.metadata.store.RegistrationCodec.readId;
import static dev.millrace.metadata.store.RegistrationCodec.readMember;
import static dev.millrace.metadata.store.RegistrationCodec.readPlacement;
import static dev.millrace.metadata.store.RegistrationCodec.readPlacements;
import static dev.millrace.metadata.store.RegistrationCodec.readSettings;
import static dev.millrace.metadata.store.RegistrationCodec.writeId;
import static dev.millrace.metadata.store.RegistrationCodec.writeMember;
import static dev.millrace.metadata.store.RegistrationCodec.writePlacement;
import static dev.millrace.metadata.store.RegistrationCodec.writePlacements;
import static dev.millrace.metadata.store.RegistrationCodec.writeSettings;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataChange.ClusterFormed;
import dev.millrace.metadata.MetadataChange.NodeChanged;
import dev.millrace.metadata.MetadataChange.NodeRemoved;
import dev.millrace.metadata.MetadataChange.PartitionsAdded;
import dev.millrace.metadata.MetadataChange.PartitionsChanged;
import dev.millrace.metadata.MetadataChange.ProducerIdsAllocated;
import dev.millrace.metadata.MetadataChange.SettingsChanged;
import dev.millrace.metadata.MetadataChange.TopicCreated;
import dev.millrace.metadata.MetadataChange.TopicDeleted;
import dev.millrace.metadata.MetadataChange.VersionReached;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Changes as they are stored: a kind byte, then the fields in order. A kind's layout never changes;
 * a new layout is a new kind.
 */
public final class MetadataChangeCodec {
  private static final int CLUSTER_FORMED = 1;
  private static final int TOPIC_CREATED = 2;
  private static final int PARTITIONS_ADDED = 3;
  private static final int SETTINGS_CHANGED = 4;
  private static final int TOPIC_DELETED = 5;
  private static final int PRODUCER_IDS_ALLOCATED = 6;
  private static final int VERSION_REACHED = 7;
  private static final int PARTITIONS_CHANGED = 8;
  private static final int NODE_CHANGED = 9;
  private static final int NODE_REMOVED = 10;
  private static final int PIPE_STORED = 17;
  private static final int PIPE_DELETED = 18;

  private MetadataChangeCodec() {}

  public static byte[] encode(List<MetadataChange> changes) throws IOException {
    var bytes = new ByteArrayOutputStream();
    var out = new DataOutputStream(bytes);
    for (MetadataChange change : changes) {
      write(change, out);
    }
    return bytes.toByteArray();
  }

  public static List<MetadataChange> decode(byte[] bytes) throws IOException {
    var in = new DataInputStream(new ByteArrayInputStream(bytes));
    List<MetadataChange> changes = new ArrayList<>();
    while (in.available() > 0) {
      changes.add(read(in));
    }
    return changes;
  }

  private static void write(MetadataChange change, DataOutputStream out) throws IOException {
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
    } else if (change instanceof MetadataChange.PipeStored stored) {
      out.write(PIPE_STORED);
      StoredPipeCodec.write(stored.pipe(), out);
    } else if (change instanceof MetadataChange.PipeDeleted deleted) {
      out.write(PIPE_DELETED);
      out.writeUTF(deleted.name());
    } else if (change instanceof ProducerIdsAllocated reserved) {
      out.write(PRODUCER_IDS_ALLOCATED);
      out.writeLong(reserved.next());
    } else if (change instanceof VersionReached reached) {
      out.write(VERSION_REACHED);
      out.writeLong(reached.version());
    } else if (change instanceof PartitionsChanged changed) {
      out.write(PARTITIONS_CHANGED);
      writeId(changed.topicId(), out);
      out.writeInt(changed.byIndex().size());
      for (Map.Entry<Integer, PartitionState> entry : changed.byIndex().entrySet()) {
        out.writeInt(entry.getKey());
        writePlacement(entry.getValue(), out);
      }
    } else if (change instanceof NodeChanged changed) {
      out.write(NODE_CHANGED);
      writeMember(changed.registration(), out);
    } else if (change instanceof NodeRemoved removed) {
      out.write(NODE_REMOVED);
      writeId(removed.folderId(), out);
    } else if (change instanceof MetadataChange.AccessChanged changed) {
      AccessChangeCodec.write(changed.change(), out);
    } else {
      throw new IllegalArgumentException("No stored form for " + change);
    }
  }

  private static MetadataChange read(DataInputStream in) throws IOException {
    int kind = in.readUnsignedByte();
    return switch (kind) {
      case CLUSTER_FORMED -> new ClusterFormed(readId(in));
      case TOPIC_CREATED ->
          new TopicCreated(
              new Topic(readId(in), in.readUTF(), readPlacements(in), readSettings(in)));
      case PARTITIONS_ADDED -> new PartitionsAdded(readId(in), readPlacements(in));
      case SETTINGS_CHANGED -> new SettingsChanged(readId(in), readSettings(in));
      case TOPIC_DELETED -> new TopicDeleted(readId(in));
      case PIPE_STORED -> new MetadataChange.PipeStored(StoredPipeCodec.read(in));
      case PIPE_DELETED -> new MetadataChange.PipeDeleted(in.readUTF());
      case PRODUCER_IDS_ALLOCATED -> new ProducerIdsAllocated(in.readLong());
      case VERSION_REACHED -> new VersionReached(in.readLong());
      case PARTITIONS_CHANGED -> new PartitionsChanged(readId(in), readPlacementsByIndex(in));
      case NODE_CHANGED -> new NodeChanged(readMember(in));
      case NODE_REMOVED -> new NodeRemoved(readId(in));
      case AccessChangeCodec.USER_CHANGED,
          AccessChangeCodec.USER_REMOVED,
          AccessChangeCodec.ACL_ADDED,
          AccessChangeCodec.ACL_REMOVED,
          AccessChangeCodec.LOGGED_IN,
          AccessChangeCodec.LOGGED_OUT ->
          new MetadataChange.AccessChanged(AccessChangeCodec.read(kind, in));
      default -> throw new IOException("a change of kind " + kind + " comes from a later release");
    };
  }

  private static Map<Integer, PartitionState> readPlacementsByIndex(DataInputStream in)
      throws IOException {
    Map<Integer, PartitionState> placements = new TreeMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      placements.put(in.readInt(), readPlacement(in));
    }
    return placements;
  }
}
