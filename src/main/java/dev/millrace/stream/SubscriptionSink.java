package dev.millrace.stream;

import dev.millrace.broker.quota.ByteRateQuota;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.ViewToken;

/** Receives a subscription's records, on the subscriber's loop. */
public interface SubscriptionSink {
  /**
   * How many records the sink can take in one call. After returning 0, the sink must resume its
   * subscription when it has room again.
   */
  int room();

  /**
   * Takes {@code count} records, at least one, from index {@code first}. {@code next} is the offset
   * at which the subscriber would resume after them.
   */
  void onRecords(int partition, RenderedRecords rendered, int first, int count, long next);

  /** Reading has reached {@code next} without finding a record to deliver. */
  void onProgress(int partition, long next);

  /** The records from {@code from} up to {@code to} were removed before they were read. */
  void onGap(int partition, long from, long to);

  /** The filter could not be evaluated on this many records so far. {@code next} is no news. */
  void onUnevaluated(int partition, long next, long total);

  /** A view has a new token, which goes with {@code next} and all later offsets. */
  void onViewToken(int partition, long next, ViewToken token);

  /** A view cannot go on exactly. It must forget all that it holds, and a new snapshot follows. */
  void onReset(StartOffsets start);

  /**
   * A group's view has keys in several partitions. It sends nothing more unless it is assigned all
   * partitions.
   */
  default void onSplitKeys() {}

  /** A view has been sent all that its key table had. */
  default void onCaughtUp() {}

  /** The subscription has failed. Not called for one that its owner closed. */
  void onEnded(Throwable cause);

  /** The client id that the records count against, for quotas. */
  default String clientId() {
    return ByteRateQuota.NO_CLIENT_ID;
  }
}
