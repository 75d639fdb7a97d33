package dev.millrace.metadata;

import static dev.millrace.metadata.Fields.readId;
import static dev.millrace.metadata.Fields.readMember;
import static dev.millrace.metadata.Fields.readPlacement;
import static dev.millrace.metadata.Fields.readPlacements;
import static dev.millrace.metadata.Fields.readSettings;
import static dev.millrace.metadata.Fields.writeId;
import static dev.millrace.metadata.Fields.writeMember;
import static dev.millrace.metadata.Fields.writePlacement;
import static dev.millrace.metadata.Fields.writePlacements;
import static dev.millrace.metadata.Fields.writeSettings;

import dev.millrace.metadata.Change.ClusterFormed;
import dev.millrace.metadata.Change.MemberChanged;
import dev.millrace.metadata.Change.MemberRemoved;
import dev.millrace.metadata.Change.PartitionsAdded;
import dev.millrace.metadata.Change.PlacementsChanged;
import dev.millrace.metadata.Change.ProducerIdsReserved;
import dev.millrace.metadata.Change.SettingsChanged;
import dev.millrace.metadata.Change.TopicCreated;
import dev.millrace.metadata.Change.TopicDeleted;
import dev.millrace.metadata.Change.VersionReached;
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
final class ChangeCodec {
  private static final int CLUSTER_FORMED = 1;
  private static final int TOPIC_CREATED = 2;
  private static final int PARTITIONS_ADDED = 3;
  private static final int SETTINGS_CHANGED = 4;
  private static final int TOPIC_DELETED = 5;
  private static final int PRODUCER_IDS_RESERVED = 6;
  private static final int VERSION_REACHED = 7;
  private static final int PLACEMENTS_CHANGED = 8;
  private static final int MEMBER_CHANGED = 9;
  private static final int MEMBER_REMOVED = 10;
  private static final int PIPE_STORED = 17;
  private static final int PIPE_DELETED = 18;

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
    } else if (change instanceof Change.PipeStored stored) {
      out.write(PIPE_STORED);
      PipeFields.write(stored.pipe(), out);
    } else if (change instanceof Change.PipeDeleted deleted) {
      out.write(PIPE_DELETED);
      out.writeUTF(deleted.name());
    } else if (change instanceof ProducerIdsReserved reserved) {
      out.write(PRODUCER_IDS_RESERVED);
      out.writeLong(reserved.next());
    } else if (change instanceof VersionReached reached) {
      out.write(VERSION_REACHED);
      out.writeLong(reached.version());
    } else if (change instanceof PlacementsChanged changed) {
      out.write(PLACEMENTS_CHANGED);
      writeId(changed.topicId(), out);
      out.writeInt(changed.byIndex().size());
      for (Map.Entry<Integer, Placement> entry : changed.byIndex().entrySet()) {
        out.writeInt(entry.getKey());
        writePlacement(entry.getValue(), out);
      }
    } else if (change instanceof MemberChanged changed) {
      out.write(MEMBER_CHANGED);
      writeMember(changed.member(), out);
    } else if (change instanceof MemberRemoved removed) {
      out.write(MEMBER_REMOVED);
      writeId(removed.folderId(), out);
    } else if (change instanceof Change.AccessChanged changed) {
      AccessCodec.write(changed.change(), out);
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
      case PIPE_STORED -> new Change.PipeStored(PipeFields.read(in));
      case PIPE_DELETED -> new Change.PipeDeleted(in.readUTF());
      case PRODUCER_IDS_RESERVED -> new ProducerIdsReserved(in.readLong());
      case VERSION_REACHED -> new VersionReached(in.readLong());
      case PLACEMENTS_CHANGED -> new PlacementsChanged(readId(in), readPlacementsByIndex(in));
      case MEMBER_CHANGED -> new MemberChanged(readMember(in));
      case MEMBER_REMOVED -> new MemberRemoved(readId(in));
      case AccessCodec.USER_CHANGED,
          AccessCodec.USER_REMOVED,
          AccessCodec.ACL_ADDED,
          AccessCodec.ACL_REMOVED,
          AccessCodec.LOGGED_IN,
          AccessCodec.LOGGED_OUT ->
          new Change.AccessChanged(AccessCodec.read(kind, in));
      default -> throw new IOException("a change of kind " + kind + " comes from a later release");
    };
  }

  private static Map<Integer, Placement> readPlacementsByIndex(DataInputStream in)
      throws IOException {
    Map<Integer, Placement> placements = new TreeMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      placements.put(in.readInt(), readPlacement(in));
    }
    return placements;
  }
}
