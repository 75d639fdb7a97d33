package dev.millrace.cluster.peer;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a data folder remembers of how far Raft's log has come: in its own latest incarnations, and
 * in the latest one of each other node. A folder cannot know that it is an old copy, but a node
 * that has seen it go further can. Both lists are oldest first.
 */
public record VoterRuns(List<Run> own, List<Run> others) {
  public static final VoterRuns NONE = new VoterRuns(List.of(), List.of());

  private static final int MAX_OWN = 16;

  /** In this incarnation, the voter had durably stored the log up to the index. */
  public record Run(Voter voter, UUID incarnation, long index) {
    /** Reads what {@link #text} gives, or throws an {@link IllegalArgumentException}. */
    public static Run parse(String text) {
      String[] parts = text.split(":", -1);
      if (parts.length != 3) {
        throw new IllegalArgumentException(text + " is not a voter, an incarnation and an index");
      }
      return new Run(Voter.parse(parts[0]), UUID.fromString(parts[1]), Long.parseLong(parts[2]));
    }

    public String text() {
      return voter.name() + ":" + incarnation + ":" + index;
    }
  }

  public @Nullable Run latest() {
    return own.isEmpty() ? null : own.get(own.size() - 1);
  }

  public VoterRuns withOwn(Run run) {
    List<Run> runs = new ArrayList<>(own);
    runs.removeIf(earlier -> earlier.incarnation.equals(run.incarnation));
    runs.add(run);
    return new VoterRuns(
        List.copyOf(runs.subList(Math.max(0, runs.size() - MAX_OWN), runs.size())), others);
  }

  public VoterRuns withOther(Run run) {
    if (others.contains(run)) {
      return this;
    }
    List<Run> runs = new ArrayList<>(others);
    runs.removeIf(earlier -> earlier.voter.node() == run.voter.node());
    runs.add(run);
    return new VoterRuns(own, List.copyOf(runs));
  }

  /**
   * Whether this folder, which is that voter's, lacks something that the witness has seen of it.
   */
  public boolean hasForgotten(Voter voter, VoterRuns witness) {
    return witness.others.stream().anyMatch(seen -> seen.voter.equals(voter) && !remembers(seen));
  }

  /** The index alone would not do: an old copy that has run for a while has passed it again. */
  private boolean remembers(Run seen) {
    for (Run run : own) {
      if (run.incarnation.equals(seen.incarnation)) {
        return run.index >= seen.index;
      }
    }
    return own.size() == MAX_OWN && own.get(0).index >= seen.index;
  }
}
