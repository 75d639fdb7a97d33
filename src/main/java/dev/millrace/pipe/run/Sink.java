package dev.millrace.pipe.run;

import java.util.List;

/** Where a pipe's records go. Any failure but {@link Rejected} means that the target is down. */
public interface Sink {
  /** Opens the lane, and puts it where the target needs it to go on. */
  default void open(Lane lane) throws Exception {
    lane.open();
  }

  /** Whether only {@link #write} may move the position, as the target has a part in storing it. */
  default boolean ownsPosition() {
    return false;
  }

  /** The most items in one write. */
  default int batch() {
    return Source.MOST_ITEMS;
  }

  /** Delivers all of the items, of which there may be none, and moves the lane to {@code next}. */
  void write(Lane lane, List<Item> items, Position next) throws Exception;

  /** Completes what was written, if it is due or if {@code isLast} says that it cannot wait. */
  default void settle(Lane lane, boolean isLast) throws Exception {}

  /** The lane is gone, with whatever was not settled. */
  default void forget(Lane lane) {}

  /** Drops any connection. It may be called from another thread, and the sink used again. */
  default void disconnect() {}
}
