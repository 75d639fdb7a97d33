package dev.millrace.cluster;

import static dev.millrace.disk.ChecksummedFrame.Field.BODY;
import static dev.millrace.disk.ChecksummedFrame.Field.CHECKSUM_LINE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cluster.peer.ClusterIdentity;
import dev.millrace.cluster.peer.Voter;
import dev.millrace.cluster.peer.VoterRuns;
import dev.millrace.cluster.peer.VoterRuns.Run;
import dev.millrace.disk.ChecksummedFrame;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The contents of {@code cluster.properties}. Its last line is a checksum of the others.
 *
 * @param clusterIdentity null if the folder has been in a cluster, and has lost the record of which
 * @param reachedIndex empty until Raft has stored something
 */
record ClusterProperties(
    @Nullable ClusterIdentity clusterIdentity, OptionalLong reachedIndex, VoterRuns runs) {
  static final ClusterProperties EMPTY =
      new ClusterProperties(null, OptionalLong.empty(), VoterRuns.NONE);

  private static final int FORMAT = 1;
  private static final ChecksummedFrame FRAME = ChecksummedFrame.of(BODY, CHECKSUM_LINE);

  /** Empty if the bytes are damaged. */
  static Optional<ClusterProperties> parse(byte[] bytes, Path file) throws IOException {
    String text = FRAME.read(bytes, 0, file, body -> UTF_8.decode(body).toString());
    if (text == null) {
      return Optional.empty();
    }
    var lines = new Properties();
    lines.load(new StringReader(text));
    String format = lines.getProperty("format");
    if (!Integer.toString(FORMAT).equals(format)) {
      throw StartupException.laterFormat(file, format, FORMAT);
    }
    String id = lines.getProperty("raft-group");
    if (id == null) {
      return Optional.of(EMPTY);
    }
    var initialVoters = Pattern.compile(",").splitAsStream(lines.getProperty("founders"));
    String index = lines.getProperty("reached-index");
    return Optional.of(
        new ClusterProperties(
            new ClusterIdentity(UUID.fromString(id), initialVoters.map(Voter::parse).toList()),
            index == null ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(index)),
            new VoterRuns(parseRuns(lines, "own-runs"), parseRuns(lines, "seen-runs"))));
  }

  private static List<Run> parseRuns(Properties lines, String key) {
    String runs = lines.getProperty(key);
    return runs == null
        ? List.of()
        : Pattern.compile(",").splitAsStream(runs).map(Run::parse).toList();
  }

  private static void appendRuns(StringBuilder text, String key, List<Run> runs) {
    if (!runs.isEmpty()) {
      text.append(runs.stream().map(Run::text).collect(Collectors.joining(",", key + "=", "\n")));
    }
  }

  byte[] bytes() {
    var text = new StringBuilder("format=" + FORMAT + "\n");
    if (clusterIdentity != null) {
      String initialVoters =
          clusterIdentity.initialVoters().stream()
              .map(Voter::name)
              .collect(Collectors.joining(","));
      text.append("raft-group=").append(clusterIdentity.id()).append('\n');
      text.append("founders=").append(initialVoters).append('\n');
    }
    reachedIndex.ifPresent(index -> text.append("reached-index=").append(index).append('\n'));
    appendRuns(text, "own-runs", runs.own());
    appendRuns(text, "seen-runs", runs.others());
    return FRAME.wrap(text.toString().getBytes(UTF_8));
  }
}
