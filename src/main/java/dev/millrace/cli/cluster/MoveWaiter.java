package dev.millrace.cli.cluster;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.NodeQueries;
import dev.millrace.cli.common.ProgressBar;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.client.internal.TopicAdmin;
import dev.millrace.client.internal.common.ClientErrors;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.LogDirDescription;
import org.apache.kafka.clients.admin.PartitionReassignment;
import org.apache.kafka.clients.admin.ReplicaInfo;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;

/** Waits for moves, and shows how far they have come. */
record MoveWaiter(Admin admin, Terminal terminal) {
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  /** A node's metadata may lag, so one poll that finds no move in progress proves nothing. */
  private static final int MAX_EMPTY_POLLS = 10;

  /** Sizes cost a request to every node. */
  private static final int POLLS_PER_SIZE = 5;

  /** Where there is no terminal to draw a bar on. */
  private static final int POLLS_PER_LINE = 50;

  /** Longer than a new node waits before it leads. */
  private static final int MAX_LEADER_POLLS = 50;

  void await(List<PartitionMove> moves) {
    terminal.flush();
    Set<TopicPartition> ids = moves.stream().map(PartitionMove::id).collect(toSet());
    try (var progress = new ProgressBar(terminal, "Moving", moves.size())) {
      long bytesLeft = 0;
      for (int poll = 1, emptyPolls = 0; emptyPolls < MAX_EMPTY_POLLS; poll++) {
        var ongoing = ClientErrors.join(admin.listPartitionReassignments(ids).reassignments());
        Map<String, TopicDescription> topics = describe(moves);
        long done = moves.stream().filter(move -> isComplete(move, topics)).count();
        if (done == moves.size() && ongoing.isEmpty()) {
          return;
        }
        bytesLeft = poll % POLLS_PER_SIZE == 1 ? bytesLeft(ongoing) : bytesLeft;
        String detail =
            "%d of %s, %s left to copy"
                .formatted(
                    done, TextFormat.count(moves.size(), "partition"), TextFormat.bytes(bytesLeft));
        progress.update(done, () -> detail);
        if (!terminal.errIsTty() && poll % POLLS_PER_LINE == 0) {
          progress.note("Moved " + detail + ".");
        }
        emptyPolls = ongoing.isEmpty() ? emptyPolls + 1 : 0;
        LockSupport.parkNanos(POLL_NANOS);
      }
    }
    throw new CommandException("The move was called off, or replaced by another");
  }

  /** For moves that are complete. A replica that is down or behind cannot lead, so it gives up. */
  void awaitPreferredLeaders(List<PartitionMove> moves) {
    for (int poll = 0; poll < MAX_LEADER_POLLS; poll++) {
      Map<String, TopicDescription> topics = describe(moves);
      if (moves.stream().allMatch(move -> isLedAsPlanned(move, topics))) {
        return;
      }
      LockSupport.parkNanos(POLL_NANOS);
    }
    terminal.note("Some partitions will change leaders once their replicas are in sync.");
  }

  /** Leaves out the topics that were deleted meanwhile. */
  private Map<String, TopicDescription> describe(List<PartitionMove> moves) {
    List<String> names = moves.stream().map(PartitionMove::topic).distinct().toList();
    return new TopicAdmin(admin)
        .findAll(names).stream().collect(toMap(TopicDescription::name, topic -> topic));
  }

  private long bytesLeft(Map<TopicPartition, PartitionReassignment> ongoing) {
    Map<Integer, LogDirDescription> logDirs = NodeQueries.logDirs(admin, NodeQueries.all(admin));
    long left = 0;
    for (var move : ongoing.entrySet()) {
      long whole =
          logDirs.keySet().stream()
              .mapToLong(node -> size(logDirs, node, move.getKey()))
              .max()
              .orElse(0);
      for (int node : move.getValue().addingReplicas()) {
        left += whole - size(logDirs, node, move.getKey());
      }
    }
    return left;
  }

  private static long size(Map<Integer, LogDirDescription> logDirs, int node, TopicPartition id) {
    LogDirDescription logDir = logDirs.get(node);
    ReplicaInfo replica = logDir == null ? null : logDir.replicaInfos().get(id);
    return replica == null ? 0 : replica.size();
  }

  private static boolean isComplete(PartitionMove move, Map<String, TopicDescription> topics) {
    return holds(
        move,
        topics,
        state -> Set.copyOf(TopicAdmin.ids(state.replicas())).equals(Set.copyOf(move.to())));
  }

  private static boolean isLedAsPlanned(PartitionMove move, Map<String, TopicDescription> topics) {
    return holds(move, topics, state -> move.to().get(0).equals(TopicAdmin.leader(state)));
  }

  private static boolean holds(
      PartitionMove move,
      Map<String, TopicDescription> topics,
      Predicate<TopicPartitionInfo> test) {
    TopicDescription topic = topics.get(move.topic());
    return topic == null
        || move.partition() >= topic.partitions().size()
        || test.test(topic.partitions().get(move.partition()));
  }
}
