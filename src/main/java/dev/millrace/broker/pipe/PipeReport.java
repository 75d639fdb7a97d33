package dev.millrace.broker.pipe;

import dev.millrace.model.WireId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A pipe's status across the cluster.
 *
 * @param owner null for a pipe from the config file
 * @param needsOwner whether the owner is anonymous under authentication, or was removed
 * @param areCountsStale whether the stored counts could not be read, so that they may be too low
 * @param deadLettersWaiting those that a resend would take; null until they have been counted
 * @param source for display, as is {@code target}
 * @param fields the definition as it was written, by dotted name
 * @param partitions the source topic's; none for a table, or a topic that does not exist
 */
public record PipeReport(
    String name,
    @Nullable String owner,
    boolean needsOwner,
    State state,
    String source,
    String target,
    Map<String, String> fields,
    String group,
    Counts counts,
    boolean areCountsStale,
    @Nullable Long deadLettersWaiting,
    @Nullable LastError lastError,
    @Nullable Slot slot,
    List<Partition> partitions) {

  /** Null without partitions, or if the lag in one is not known. */
  public @Nullable Long lag() {
    long total = 0;
    for (Partition each : partitions) {
      if (each.lag() == null) {
        return null;
      }
      total += each.lag();
    }
    return partitions.isEmpty() ? null : total;
  }

  PipeReport withErrorText(String text) {
    LastError error =
        lastError == null ? null : new LastError(text, lastError.timeMs(), lastError.node());
    return new PipeReport(
        name,
        owner,
        needsOwner,
        state,
        source,
        target,
        fields,
        group,
        counts,
        areCountsStale,
        deadLettersWaiting,
        error,
        slot,
        partitions);
  }

  /** Where nodes differ, the pipe's state is the one that comes later in this list. */
  public enum State {
    @WireId(0)
    STARTING,
    @WireId(2)
    RUNNING,
    /** For the source topic to exist, or for a transaction in the source database to end. */
    @WireId(1)
    WAITING,
    /** A node that may run it, or its group's coordinator, gives no answer. */
    @WireId(6)
    UNKNOWN,
    @WireId(3)
    RETRYING,
    @WireId(4)
    FAILED,
    @WireId(5)
    PAUSED
  }

  /**
   * Records, since the pipe began.
   *
   * @param lost removed by retention before the pipe read them
   */
  public record Counts(long delivered, long filtered, long deadLetters, long lost) {
    public static final Counts NONE = new Counts(0, 0, 0, 0);

    public Counts plus(Counts more) {
      return new Counts(
          delivered + more.delivered,
          filtered + more.filtered,
          deadLetters + more.deadLetters,
          lost + more.lost);
    }

    public Counts minus(Counts less) {
      return plus(new Counts(-less.delivered, -less.filtered, -less.deadLetters, -less.lost));
    }

    /** The later of two readings of the same counts. */
    public Counts max(Counts other) {
      return new Counts(
          Math.max(delivered, other.delivered),
          Math.max(filtered, other.filtered),
          Math.max(deadLetters, other.deadLetters),
          Math.max(lost, other.lost));
    }
  }

  /**
   * A replication slot, as it was at {@code timeMs}.
   *
   * @param lagBytes of the database's log that it has yet to pass; null if it is missing or lost
   */
  public record Slot(String name, @Nullable Long lagBytes, long timeMs) {}

  public record LastError(String message, long timeMs, int node) {}

  /**
   * {@code offset} is the next to deliver, and {@code node} the one that holds the partition. What
   * is not known is null.
   */
  public record Partition(
      int index,
      @Nullable Integer node,
      @Nullable Long offset,
      @Nullable Long end,
      @Nullable Long lag) {}
}
