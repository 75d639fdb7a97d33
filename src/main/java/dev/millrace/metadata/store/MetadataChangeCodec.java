package dev.millrace.metadata.store;

import static dev.millrace.model.FieldCodec.readShortText;
import static dev.millrace.model.FieldCodec.readUuid;
import static dev.millrace.model.FieldCodec.writeShortText;
import static dev.millrace.model.FieldCodec.writeUuid;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataChange.AccessChanged;
import dev.millrace.metadata.MetadataChange.BalanceDue;
import dev.millrace.metadata.MetadataChange.ClusterFormed;
import dev.millrace.metadata.MetadataChange.HistoryKept;
import dev.millrace.metadata.MetadataChange.IncreaseMarked;
import dev.millrace.metadata.MetadataChange.IncreaseRecorded;
import dev.millrace.metadata.MetadataChange.NodeChanged;
import dev.millrace.metadata.MetadataChange.NodeMarked;
import dev.millrace.metadata.MetadataChange.NodeRemoved;
import dev.millrace.metadata.MetadataChange.PartitionsAdded;
import dev.millrace.metadata.MetadataChange.PartitionsChanged;
import dev.millrace.metadata.MetadataChange.PipeDeleted;
import dev.millrace.metadata.MetadataChange.PipeStored;
import dev.millrace.metadata.MetadataChange.PlacementChanged;
import dev.millrace.metadata.MetadataChange.ProducerIdsAllocated;
import dev.millrace.metadata.MetadataChange.SettingsChanged;
import dev.millrace.metadata.MetadataChange.TopicCreated;
import dev.millrace.metadata.MetadataChange.TopicDeleted;
import dev.millrace.metadata.MetadataChange.VersionReached;
import dev.millrace.metadata.MetadataHistory;
import dev.millrace.metadata.PartitionIncreases;
import dev.millrace.metadata.progress.NodeMark;
import dev.millrace.model.FieldCodec;
import io.netty.buffer.ByteBuf;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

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
  private static final int INCREASE_MARKED = 19;
  private static final int INCREASE_RECORDED = 20;
  private static final int HISTORY_KEPT = 21;
  private static final int PLACEMENT_CHANGED = 40;
  private static final int BALANCE_DUE = 41;
  private static final int NODE_MARKED = 32;
  private static final int PIPE_STORED_WITH_GROUPS = 60;

  private MetadataChangeCodec() {}

  public static byte[] encode(List<MetadataChange> changes) {
    return FieldCodec.toBytes(out -> changes.forEach(change -> write(out, change)));
  }

  /**
   * Throws an {@link UncheckedIOException} if the bytes cannot be read. Its cause is an {@link
   * EOFException} if the last change is cut short.
   */
  public static List<MetadataChange> decode(byte[] bytes) {
    try {
      return FieldCodec.fromBytes(bytes, MetadataChangeCodec::readAll);
    } catch (IndexOutOfBoundsException | FieldCodec.BadLengthException pastTheEnd) {
      var cutShort = new EOFException();
      cutShort.initCause(pastTheEnd);
      throw new UncheckedIOException(cutShort);
    }
  }

  private static List<MetadataChange> readAll(ByteBuf in) {
    List<MetadataChange> changes = new ArrayList<>();
    while (in.isReadable()) {
      changes.add(read(in));
    }
    return changes;
  }

  private static void write(ByteBuf out, MetadataChange change) {
    if (change instanceof ClusterFormed formed) {
      out.writeByte(CLUSTER_FORMED);
      writeUuid(out, formed.clusterId());
    } else if (change instanceof TopicCreated created) {
      out.writeByte(TOPIC_CREATED);
      TopicCodec.write(out, created.topic());
    } else if (change instanceof PartitionsAdded added) {
      out.writeByte(PARTITIONS_ADDED);
      writeUuid(out, added.topicId());
      TopicCodec.writePartitions(out, added.added());
    } else if (change instanceof IncreaseMarked marked) {
      out.writeByte(INCREASE_MARKED);
      writeUuid(out, marked.topicId());
      out.writeLong(marked.begunAt());
    } else if (change instanceof IncreaseRecorded recorded) {
      out.writeByte(INCREASE_RECORDED);
      writeUuid(out, recorded.topicId());
      FieldCodec.writeList(out, recorded.increase().ends(), out::writeLong);
      out.writeLong(recorded.increase().timeMs());
    } else if (change instanceof HistoryKept kept) {
      out.writeByte(HISTORY_KEPT);
      FieldCodec.writeList(out, kept.history().runs(), out::writeLong);
      out.writeLong(kept.history().tombstoneTimeCutAt());
    } else if (change instanceof SettingsChanged changed) {
      out.writeByte(SETTINGS_CHANGED);
      writeUuid(out, changed.topicId());
      TopicCodec.writeSettings(out, changed.settings());
    } else if (change instanceof PlacementChanged changed) {
      out.writeByte(PLACEMENT_CHANGED);
      writeUuid(out, changed.topicId());
      TopicCodec.writePlacement(out, changed.placement());
    } else if (change instanceof BalanceDue due) {
      out.writeByte(BALANCE_DUE);
      out.writeBoolean(due.isDue());
    } else if (change instanceof TopicDeleted deleted) {
      out.writeByte(TOPIC_DELETED);
      writeUuid(out, deleted.topicId());
    } else if (change instanceof PipeStored stored && StoredPipeCodec.hasGroups(stored.pipe())) {
      out.writeByte(PIPE_STORED_WITH_GROUPS);
      StoredPipeCodec.writeWithGroups(out, stored.pipe());
    } else if (change instanceof PipeStored stored) {
      out.writeByte(PIPE_STORED);
      StoredPipeCodec.write(out, stored.pipe());
    } else if (change instanceof PipeDeleted deleted) {
      out.writeByte(PIPE_DELETED);
      writeShortText(out, deleted.name());
    } else if (change instanceof ProducerIdsAllocated allocated) {
      out.writeByte(PRODUCER_IDS_ALLOCATED);
      out.writeLong(allocated.next());
    } else if (change instanceof VersionReached reached) {
      out.writeByte(VERSION_REACHED);
      out.writeLong(reached.version());
    } else if (change instanceof PartitionsChanged changed) {
      out.writeByte(PARTITIONS_CHANGED);
      writeUuid(out, changed.topicId());
      TopicCodec.writePartitionsByIndex(out, changed.byIndex());
    } else if (change instanceof NodeChanged changed) {
      out.writeByte(NODE_CHANGED);
      NodeRegistrationCodec.write(out, changed.registration());
    } else if (change instanceof NodeMarked marked) {
      out.writeByte(NODE_MARKED).writeInt(marked.node());
      out.writeLong(marked.mark().number()).writeLong(marked.mark().highestOffset());
    } else if (change instanceof NodeRemoved removed) {
      out.writeByte(NODE_REMOVED);
      writeUuid(out, removed.folderId());
    } else if (change instanceof AccessChanged changed) {
      AccessChangeCodec.write(out, changed.change());
    } else {
      throw new IllegalArgumentException("No stored form for " + change);
    }
  }

  private static MetadataChange read(ByteBuf in) {
    int kind = in.readUnsignedByte();
    return switch (kind) {
      case CLUSTER_FORMED -> new ClusterFormed(readUuid(in));
      case TOPIC_CREATED -> new TopicCreated(TopicCodec.read(in));
      case PARTITIONS_ADDED -> new PartitionsAdded(readUuid(in), TopicCodec.readPartitions(in));
      case INCREASE_MARKED -> new IncreaseMarked(readUuid(in), in.readLong());
      case INCREASE_RECORDED ->
          new IncreaseRecorded(
              readUuid(in),
              new PartitionIncreases.Increase(
                  FieldCodec.readList(in, in::readLong), in.readLong()));
      case HISTORY_KEPT ->
          new HistoryKept(
              new MetadataHistory(FieldCodec.readList(in, in::readLong), in.readLong()));
      case SETTINGS_CHANGED -> new SettingsChanged(readUuid(in), TopicCodec.readSettings(in));
      case PLACEMENT_CHANGED -> new PlacementChanged(readUuid(in), TopicCodec.readPlacement(in));
      case BALANCE_DUE -> new BalanceDue(in.readBoolean());
      case TOPIC_DELETED -> new TopicDeleted(readUuid(in));
      case PIPE_STORED -> new PipeStored(StoredPipeCodec.read(in));
      case PIPE_STORED_WITH_GROUPS -> new PipeStored(StoredPipeCodec.readWithGroups(in));
      case PIPE_DELETED -> new PipeDeleted(readShortText(in));
      case PRODUCER_IDS_ALLOCATED -> new ProducerIdsAllocated(in.readLong());
      case VERSION_REACHED -> new VersionReached(in.readLong());
      case PARTITIONS_CHANGED ->
          new PartitionsChanged(readUuid(in), TopicCodec.readPartitionsByIndex(in));
      case NODE_CHANGED -> new NodeChanged(NodeRegistrationCodec.read(in));
      case NODE_MARKED -> new NodeMarked(in.readInt(), new NodeMark(in.readLong(), in.readLong()));
      case NODE_REMOVED -> new NodeRemoved(readUuid(in));
      case AccessChangeCodec.USER_CHANGED,
          AccessChangeCodec.USER_REMOVED,
          AccessChangeCodec.QUOTA_CHANGED,
          AccessChangeCodec.TOKEN_REVOKED,
          AccessChangeCodec.REVOCATION_EXPIRED,
          AccessChangeCodec.ACL_ADDED,
          AccessChangeCodec.ACL_REMOVED,
          AccessChangeCodec.LOGGED_IN,
          AccessChangeCodec.LOGGED_IN_BY_PROVIDER,
          AccessChangeCodec.LOGGED_OUT ->
          new AccessChanged(AccessChangeCodec.read(kind, in));
      default ->
          throw new UncheckedIOException(
              new IOException("a change of kind " + kind + " comes from a later release"));
    };
  }
}
