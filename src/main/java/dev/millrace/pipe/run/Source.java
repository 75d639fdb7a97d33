package dev.millrace.pipe.run;

import dev.millrace.metadata.Topic;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a pipe's records come from. */
public interface Source {
  /** The most that a worker holds of one partition at a time. */
  int MOST_BYTES = 4 << 20;

  int MOST_ITEMS = 20_000;

  interface Receiver {
    /** {@code next} may be further on than the last item, and there may be no item. */
    void accept(Lane lane, List<Item> items, Position next) throws Exception;
  }

  /** The topic whose partitions the group deals out, or null if it does not exist yet. */
  @Nullable Topic topic();

  /** Whether holding this partition gives a worker anything to do. */
  default boolean reads(int partition) {
    return true;
  }

  Position earliest(Lane lane);

  /** Hands over what is new, or waits a short while for something. */
  void read(List<Lane> lanes, Receiver receiver) throws Exception;

  /** Whether nothing will ever come again, on any node. */
  default boolean isExhausted(List<Lane> lanes) {
    return false;
  }

  /** Drops any connection. It may be called from another thread, and the source used again. */
  default void disconnect() {}
}
