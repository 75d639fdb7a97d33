package dev.millrace.metadata.progress;

import static dev.millrace.disk.ChecksummedFrame.Field.BODY;
import static dev.millrace.disk.ChecksummedFrame.Field.CHECKSUM;
import static dev.millrace.disk.ChecksummedFrame.Field.LENGTH;
import static dev.millrace.disk.ChecksummedFrame.Field.VERSION;

import dev.millrace.disk.ChecksummedFrame;
import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.metadata.progress.ReplicaMark.Kind;
import dev.millrace.model.FieldCodec;
import dev.millrace.model.PartitionId;
import dev.millrace.model.StartupException;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The two copies of a node's progress. They are overwritten in place, which needs no change to the
 * file system's own journal and works on a full disk. At most one is unsynced at any time, so a
 * power cut or damage leaves the other. Every method blocks.
 *
 * <pre>
 * write count (8), mark number (8), journal version (8), Raft index (8), count of replicas (4),
 * each with topic id (16), partition (4), offset (8), leader epoch (4), kind (1)
 * </pre>
 */
final class ProgressFiles {
  private static final ChecksummedFrame FRAME =
      ChecksummedFrame.of(CHECKSUM, LENGTH, VERSION, BODY)
          .withVersion(1, StartupException::laterFormat);

  /** By their stored numbers. */
  private static final List<Kind> KINDS = List.of(Kind.AT_LEAST, Kind.EXACT, Kind.INCOMPLETE);

  record Contents(
      long number, long journalVersion, long raftIndex, Map<PartitionId, ReplicaMark> replicas) {}

  private record Copy(long writes, Contents contents) {}

  private final Disk disk;
  private final Path folder;
  private long writes;

  /** The copy that may be unsynced or torn, and so is overwritten before the other. */
  private int inDoubt;

  private boolean areNamesSynced;

  ProgressFiles(Disk disk, Path folder) {
    this.disk = disk;
    this.folder = folder;
  }

  /** The later of the sound copies. A folder that has none has made no progress. */
  Contents read() throws IOException {
    Copy first = read(0);
    Copy second = read(1);
    Copy later = second == null || (first != null && first.writes > second.writes) ? first : second;
    if (later == null) {
      return new Contents(0, 0, 0, Map.of());
    }
    writes = later.writes;
    inDoubt = first != null && (second == null || second.writes > first.writes) ? 1 : 0;
    return later.contents;
  }

  /** Durably, and to both copies. */
  void write(Contents contents) throws IOException {
    for (int copies = 0; copies < 2; copies++) {
      overwrite(contents, true);
      inDoubt = 1 - inDoubt;
    }
    if (!areNamesSynced) {
      disk.syncDirectory(folder);
      areNamesSynced = true;
    }
  }

  /** Survives the end of the process, but maybe not a power cut. */
  void writeWithoutSync(Contents contents) throws IOException {
    overwrite(contents, false);
  }

  private void overwrite(Contents contents, boolean syncs) throws IOException {
    var copy = new Copy(++writes, contents);
    try (DiskFile file = disk.open(path(inDoubt))) {
      file.write(0, ByteBuffer.wrap(FRAME.wrap(FieldCodec.toBytes(out -> encode(out, copy)))));
      if (syncs) {
        file.sync();
      }
    }
  }

  private @Nullable Copy read(int copy) throws IOException {
    Path file = path(copy);
    byte[] bytes = disk.exists(file) ? disk.readAll(file) : new byte[0];
    byte[] body = FRAME.read(bytes, 0, file, ChecksummedFrame::toArray);
    try {
      return body == null ? null : FieldCodec.fromBytes(body, ProgressFiles::decode);
    } catch (IndexOutOfBoundsException | IllegalArgumentException impossible) {
      return null;
    }
  }

  private Path path(int copy) {
    return folder.resolve("progress." + copy);
  }

  private static void encode(ByteBuf out, Copy copy) {
    Contents contents = copy.contents;
    out.writeLong(copy.writes).writeLong(contents.number);
    out.writeLong(contents.journalVersion).writeLong(contents.raftIndex);
    FieldCodec.writeMap(
        out,
        contents.replicas,
        id -> FieldCodec.writePartition(out, id),
        mark ->
            out.writeLong(mark.offset())
                .writeInt(mark.epoch())
                .writeByte(KINDS.indexOf(mark.kind())));
  }

  private static Copy decode(ByteBuf in) {
    return new Copy(
        in.readLong(),
        new Contents(
            in.readLong(),
            in.readLong(),
            in.readLong(),
            FieldCodec.readMap(
                in,
                () -> FieldCodec.readPartition(in),
                () -> new ReplicaMark(in.readLong(), in.readInt(), KINDS.get(in.readByte())))));
  }
}
