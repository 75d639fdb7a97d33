package dev.millrace.cluster.raft;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.UUID;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.RaftServerConfigKeys.Log.CorruptionPolicy;
import org.apache.ratis.server.raftlog.segmented.LogSegment;
import org.apache.ratis.server.raftlog.segmented.LogSegmentPath;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedInputStream;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedOutputStream;
import org.apache.ratis.util.MD5FileUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ratis's folder, checked before Ratis opens it. Left to itself, it would take missing files for a
 * first start, and would refuse a last entry that a power cut tore. Every method blocks.
 */
public record RaftFiles(Disk disk, Path root, UUID group) {
  private static final Logger LOG = LoggerFactory.getLogger(RaftFiles.class);
  private static final int SEGMENT_HEADER_BYTES = 8;
  private static final int CHECKSUM_BYTES = 4;

  /**
   * Truncates a torn tail, and returns what else is wrong. Entries up to {@code reached} must be
   * there.
   */
  public Optional<String> inspect(OptionalLong reached) throws IOException {
    try {
      long next = checkLog(checkSnapshots(), reached);
      if (reached.isPresent() && next <= reached.getAsLong()) {
        throw new IOException("entries " + next + " to " + reached.getAsLong() + " are missing");
      }
      checkVote(next > 0 && reached.isPresent());
      return Optional.empty();
    } catch (FileSystemException | StartupException notDamage) {
      // No permission, say, or a later release's format: setting the files aside cures neither.
      throw notDamage;
    } catch (IOException | RuntimeException e) {
      return Optional.of(root + " is damaged (" + e.getMessage() + ")");
    }
  }

  Path current() {
    return folder("current");
  }

  Path voters() {
    return current().resolve("raft-meta.conf");
  }

  Path snapshots() {
    return folder("sm");
  }

  /** Has a folder for each snapshot that the leader has begun to send. */
  Path incomingSnapshots() {
    return folder("tmp");
  }

  private Path folder(String name) {
    return root.resolve(group.toString()).resolve(name);
  }

  List<Path> list(Path folder) throws IOException {
    return disk.exists(folder) ? disk.list(folder) : List.of();
  }

  /** Returns the first index that no snapshot covers. */
  private long checkSnapshots() throws IOException {
    long next = 0;
    for (Path file : list(snapshots())) {
      if (SimpleStateMachineStorage.SNAPSHOT_REGEX.matcher(name(file)).matches()) {
        RaftSnapshotFile.decode(disk.readAll(file), file);
        if (MD5FileUtil.readStoredMd5ForFile(file.toFile()) != null) {
          MD5FileUtil.verifySavedMD5(file.toFile(), MD5FileUtil.computeMd5ForFile(file.toFile()));
        }
        long index =
            SimpleStateMachineStorage.getTermIndexFromSnapshotFile(file.toFile()).getIndex();
        next = Math.max(next, index + 1);
      }
    }
    return next;
  }

  /** Returns the first index that neither the snapshot nor the log holds. */
  private long checkLog(long afterSnapshot, OptionalLong reached) throws IOException {
    List<LogSegmentPath> segments =
        list(current()).stream()
            .map(LogSegmentPath::matchLogSegment)
            .filter(Objects::nonNull)
            .sorted(Comparator.comparing(LogSegmentPath::getStartEnd))
            .toList();
    long next = afterSnapshot;
    for (LogSegmentPath segment : segments) {
      for (LogEntryProto entry : read(segment, next, reached)) {
        if (entry.getIndex() > next) {
          throw new IOException("entries before " + name(segment.getPath()) + " are missing");
        }
        next = Math.max(next, entry.getIndex() + 1);
      }
    }
    return next;
  }

  private List<LogEntryProto> read(LogSegmentPath segment, long next, OptionalLong reached)
      throws IOException {
    Path file = segment.getPath();
    byte[] bytes = disk.readAll(file);
    List<LogEntryProto> entries = new ArrayList<>();
    try {
      LogSegment.readSegmentFile(
          file.toFile(),
          segment.getStartEnd(),
          RaftSettings.MAX_ENTRY,
          CorruptionPolicy.EXCEPTION,
          null,
          entries::add);
    } catch (IOException | IllegalStateException unreadable) {
      long failed = entries.isEmpty() ? next : entries.get(entries.size() - 1).getIndex() + 1;
      int intactBytes = SEGMENT_HEADER_BYTES + entries.stream().mapToInt(RaftFiles::size).sum();
      boolean mayBeTorn =
          name(file).startsWith("log_inprogress_")
              && (reached.isEmpty() || failed > reached.getAsLong());
      if (!mayBeTorn || !isLastEntry(bytes, intactBytes)) {
        throw new IOException(name(file) + " is unreadable from byte " + intactBytes, unreadable);
      }
      LOG.warn("{}: dropping an unfinished entry at byte {}", file, intactBytes);
      // Every start syncs this file before Raft runs, so a cut that a kill left unsynced is too.
      try (DiskFile open = disk.openExisting(file)) {
        open.truncate(intactBytes);
      }
    }
    return entries;
  }

  /** Ratis fills a segment with zeros before it writes to it. */
  private static boolean isLastEntry(byte[] segment, int start) throws IOException {
    int end = segment.length;
    while (end > start && segment[end - 1] == 0) {
      end--;
    }
    if (end - start <= CHECKSUM_BYTES) {
      return start < segment.length;
    }
    var in = CodedInputStream.newInstance(segment, start, end - start);
    long length = in.readRawVarint32();
    return in.getTotalBytesRead() + length + CHECKSUM_BYTES >= end - start;
  }

  private static int size(LogEntryProto entry) {
    int bytes = entry.getSerializedSize();
    return CodedOutputStream.computeUInt32SizeNoTag(bytes) + bytes + CHECKSUM_BYTES;
  }

  /** The term and vote, and the voters as of the last snapshot. */
  private void checkVote(boolean mustExist) throws IOException {
    Path vote = current().resolve("raft-meta");
    if (disk.exists(vote)) {
      var lines = new Properties();
      lines.load(new StringReader(new String(disk.readAll(vote), UTF_8)));
      if (!lines.getProperty("term", "").matches("\\d{1,18}") || !lines.containsKey("votedFor")) {
        throw new IOException("raft-meta is unreadable");
      }
    } else if (mustExist) {
      throw new IOException("raft-meta is missing");
    }
    Path voters = voters();
    if (disk.exists(voters)
        && !LogEntryProto.parseFrom(disk.readAll(voters)).hasConfigurationEntry()) {
      throw new IOException("raft-meta.conf is unreadable");
    }
  }

  private static String name(Path file) {
    return file.getFileName().toString();
  }
}
