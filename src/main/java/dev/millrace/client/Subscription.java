package dev.millrace.client;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.streams.ReadStream;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A topic's committed records, each partition's in order. They flow once there is a handler. A
 * paused subscription falls behind in the log, and keeps its place in its group.
 *
 * <p>A record counts as <em>processed</em> once its handler has returned and the stream is ready
 * for another. So a handler that calls {@link #pause}, and {@link #resume} when its work is done,
 * never has unfinished work committed. Without {@link SubscribeOptions#setAutoCommit auto-commit},
 * only {@link #commit} counts.
 *
 * <p>A subscription ends with one call, of either the end handler or the exception handler. One
 * that is set after the end is still called.
 */
public interface Subscription extends ReadStream<StoredRecord> {
  /** If it throws, the subscription fails with that, and the record is not processed. */
  @Override
  Subscription handler(@Nullable Handler<StoredRecord> handler);

  @Override
  Subscription exceptionHandler(@Nullable Handler<Throwable> handler);

  @Override
  Subscription endHandler(@Nullable Handler<Void> handler);

  @Override
  Subscription pause();

  @Override
  Subscription resume();

  @Override
  Subscription fetch(long amount);

  /** Called with the present role, and then on each change of it or of the {@link #partitions}. */
  Subscription roleHandler(@Nullable Handler<Role> handler);

  /**
   * Called before partitions go to another member, as the last chance to {@link #commit} them. They
   * go when its future completes, or after 5 s.
   */
  Subscription revokeHandler(@Nullable Function<Set<Integer>, Future<?>> handler);

  /** Called for records that were deleted before they were read. By default that is logged. */
  Subscription gapHandler(@Nullable Handler<Gap> handler);

  /** Outside a group it is active until it ends. */
  Role role();

  /** The partitions that it reads now. */
  Set<Integer> partitions();

  /**
   * For each of its partitions, the offset after what is processed: see {@link Position#offsets}.
   */
  Map<Integer, Long> offsets();

  /** Like {@link #commit(StoredRecord)}, for every record that the handler has been given. */
  Future<Void> commit();

  /**
   * Marks this record, and those before it in its partition, as processed. In a group it succeeds
   * once that is as safe as a record, and fails with {@code NOT_OWNER} if the partition has moved.
   * After a seek back, it covers only what the handler has been given again.
   */
  Future<Void> commit(StoredRecord record);

  /**
   * Goes on from there in the partitions that it holds, and in a group commits that. No record is
   * delivered from the call until the move is made or refused.
   */
  Future<Void> seek(Position position);

  /** Stops delivering at once, commits what is processed, and leaves the group. */
  Future<Void> close();
}
