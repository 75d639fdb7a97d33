package dev.millrace.pipe.task;

import dev.millrace.broker.pipe.PipeReport.State;
import dev.millrace.bus.Loop;
import dev.millrace.filter.InvalidExpressionException;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.Backoff;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.pipe.definition.CycleDetector;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.runtime.AssignedPartition;
import dev.millrace.pipe.runtime.BlockingCalls;
import dev.millrace.pipe.runtime.PipeSink;
import dev.millrace.pipe.runtime.PipeSource;
import dev.millrace.pipe.runtime.RecordRejectedException;
import dev.millrace.pipe.runtime.RecordTransform;
import dev.millrace.pipe.runtime.TargetUnavailableException;
import dev.millrace.pipe.runtime.TaskContext;
import dev.millrace.pipe.runtime.TaskFailedException;
import dev.millrace.pipe.runtime.TaskMembership;
import dev.millrace.pipe.schedule.PipeScheduler;
import dev.millrace.pipe.schedule.TurnRunner;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one pipe on one node, as a member of its group. Each turn polls the source once. Call the
 * public methods on the loop.
 */
public final class PipeTask {
  private static final Logger LOG = LoggerFactory.getLogger(PipeTask.class);
  private static final Backoff RETRY_BACKOFF = new Backoff(50, 5000);
  private static final long STOP_TIMEOUT_MS = 3000;

  /** A task whose turn failed after this long is likely to hang again. */
  private static final long HUNG_TURN_MS = 1000;

  private static final String HUNG_GROUP = "hung";

  /**
   * A transient error, such as a change of leader or owner, is reported only after this many
   * attempts.
   */
  private static final int UNREPORTED_TRANSIENT_FAILURES = 6;

  private final TaskContext context;
  private final BlockingCalls calls;
  private final PipeSource source;
  private final PipeSink sink;
  private final Loop loop;
  private final TurnRunner turns;
  private final Promise<Void> ended = Promise.promise();
  private final Map<Integer, AssignedPartition> partitions = new TreeMap<>();
  private volatile State state = State.STARTING;
  private @Nullable TaskMembership membership;
  private @Nullable RecordProcessor processor;
  private int failures;
  private long retryAtMs = Long.MIN_VALUE;
  private volatile boolean hasHung;
  private @Nullable String waitReason;

  /** The group's topic at the last poll, or null while any change of metadata matters. */
  private volatile @Nullable Topic polledTopic;

  /** The latest membership, so that the loop can leave the group if a turn hangs. */
  private volatile @Nullable TaskMembership lastMembership;

  public PipeTask(TaskContext context, PipeSource source, PipeSink sink) {
    this.context = context;
    this.source = source;
    this.sink = sink;
    calls = context.calls();
    loop = calls.broker().loop();
    String group = schedulingGroupOf(context.pipe());
    turns =
        new TurnRunner(loop, context.memory(), () -> hasHung ? HUNG_GROUP : group, this::takeTurn);
  }

  public PipeTask start() {
    calls.attach(turns);
    calls.wakeup();
    return this;
  }

  /** Wakes the task if the change concerns it. */
  public void onMetadataChange(Metadata before, Metadata now) {
    Topic topic = polledTopic;
    if (topic == null
        || !topic.equals(now.find(topic.id()))
        || !now.isUp(calls.broker().node())
        || !now.access().equals(before.access())) {
      calls.wakeup();
    }
  }

  public State state() {
    return state;
  }

  /** Lets the write in progress finish, and interrupts it after a timeout. */
  public Future<Void> stop() {
    calls.requestStop();
    turns.wakeupToStop();
    long timer =
        loop.after(
            STOP_TIMEOUT_MS,
            () -> {
              turns.interrupt();
              Optional.ofNullable(lastMembership).ifPresent(TaskMembership::leave);
              ended.tryComplete();
              loop.diskWorkers().run(Executors.callable(this::disconnect));
            });
    return ended.future().onComplete(unused -> loop.cancel(timer));
  }

  /** Tasks that call the same server hang together. */
  private static String schedulingGroupOf(PipeDefinition pipe) {
    PipeDefinition.End end =
        pipe.from() instanceof PipeDefinition.TopicEnd ? pipe.to() : pipe.from();
    String side = end.equals(pipe.to()) ? "to" : "from";
    return end instanceof PipeDefinition.TopicEnd
        ? PipeScheduler.BROKER_GROUP
        : "at " + pipe.written().getOrDefault(side + ".url", end.identity());
  }

  /** Returns the delay before the next turn. */
  private long takeTurn() {
    try {
      if (processor == null) {
        processor = prepare();
      }
      if (!isFinished()) {
        long delayMs = pollOrBackOff(processor);
        if (!isFinished()) {
          return delayMs;
        }
      }
      closePartitions();
      // A resend task that has ended must not show as retrying.
      state = State.STARTING;
    } catch (TaskFailedException failed) {
      closePartitions();
      fail(String.valueOf(failed.getMessage()));
    } catch (InterruptedException stopped) {
      // Whatever was not committed is done again by the next owner.
    } catch (RuntimeException | LinkageError | VirtualMachineError bug) {
      fail(bug.toString());
    }
    try {
      leave();
      disconnect();
    } finally {
      loop.execute(ended::tryComplete);
    }
    return TurnRunner.ENDED;
  }

  private boolean isFinished() {
    return calls.isStopping() || source.isExhausted(List.copyOf(partitions.values()));
  }

  /** The config file, or the other pipes, may have changed since this one was declared. */
  private RecordProcessor prepare() throws TaskFailedException {
    try {
      context.accessPolicy().check(context.pipe().from());
      context.accessPolicy().check(context.pipe().to());
      if (!context.pipe().isFromFile()) {
        CycleDetector.requireNoCycle(context.pipe(), context.allPipes().get());
      }
      return new RecordProcessor(
          context, RecordTransform.of(context.pipe(), context.schemas()::of), sink);
    } catch (BrokerException | InvalidExpressionException e) {
      throw new TaskFailedException(String.valueOf(e.getMessage()));
    }
  }

  private long pollOrBackOff(RecordProcessor receiver)
      throws TaskFailedException, InterruptedException {
    long startMs = loop.monotonicMs();
    if (startMs < retryAtMs) {
      if (membership != null) {
        membership.release(() -> {});
      }
      return retryAtMs - startMs;
    }
    try {
      long delayMs = pollOnce(receiver);
      if (!context.memory().wasRefused()) {
        failures = 0;
        hasHung = false;
      }
      return delayMs;
    } catch (TaskFailedException | InterruptedException end) {
      throw end;
    } catch (Exception failure) {
      // A target that fails now and then must not be treated as one that stays down.
      if (partitions.values().stream().anyMatch(AssignedPartition::hasAdvanced)) {
        failures = 0;
      }
      hasHung = loop.monotonicMs() - startMs >= HUNG_TURN_MS;
      retryAtMs = resetAfter(failure, failures++) + loop.monotonicMs();
      // That turn releases any partition that was revoked during this one.
      return PipeSource.AT_ONCE;
    }
  }

  private long pollOnce(RecordProcessor receiver) throws Exception {
    polledTopic = null;
    if (!calls.metadata().isUp(calls.broker().node())) {
      return PipeSource.UNTIL_WOKEN;
    }
    context.requireValidOwner();
    TaskContext.authorize(calls.broker().authorizer(), context.owner(), context.pipe());
    Topic topic = source.topic();
    if (membership != null && (topic == null || !membership.isFor(topic))) {
      leave();
    }
    if (topic == null) {
      state = State.WAITING;
      return PipeSource.UNTIL_WOKEN;
    }
    polledTopic = topic;
    if (membership == null) {
      membership = TaskMembership.join(context, topic);
      lastMembership = membership;
    }
    updateAssignment(membership, topic);
    if (membership.hasAssignment() && (state != State.RETRYING || partitions.isEmpty())) {
      state = waitReason == null || partitions.isEmpty() ? State.RUNNING : State.WAITING;
    }
    if (partitions.isEmpty()) {
      disconnect();
      return PipeSource.UNTIL_WOKEN;
    }
    List<AssignedPartition> assigned = List.copyOf(partitions.values());
    long delayMs = receiver.poll(source, assigned);
    // Flushed here because a failure is retried here, and not when the partition is closed.
    boolean force = source.isExhausted(assigned);
    for (AssignedPartition partition : assigned) {
      sink.flush(partition, force);
      delayMs = Math.min(delayMs, sink.flushDelayMs(partition));
    }
    String reason = source.waitReason();
    if (reason != null && !reason.equals(waitReason)) {
      context.status().recordError(reason);
    }
    waitReason = reason;
    if (!context.memory().wasRefused()) {
      state = reason == null ? State.RUNNING : State.WAITING;
    }
    return delayMs;
  }

  private void updateAssignment(TaskMembership joined, Topic topic) throws Exception {
    joined.release(
        () ->
            partitions.values().stream()
                .filter(partition -> !partition.isAssigned())
                .toList()
                .forEach(this::closePartition));
    for (Map.Entry<Integer, Object> assigned : joined.assignment().entrySet()) {
      int index = assigned.getKey();
      if (!partitions.containsKey(index) && source.reads(index) && !calls.isStopping()) {
        var partition = new AssignedPartition(context, joined, topic, index, assigned.getValue());
        partitions.put(index, partition);
        sink.open(partition);
        if (partition.position().offset() < 0) {
          sink.write(partition, List.of(), source.earliest(partition));
        }
      }
    }
  }

  /** Returns how long to back off. */
  private long resetAfter(Exception failure, int earlierFailures) {
    discardPartitions();
    disconnect();
    boolean isTransient = failure instanceof BrokerException error && isTransient(error.code());
    if (!calls.isStopping() && (!isTransient || earlierFailures >= UNREPORTED_TRANSIENT_FAILURES)) {
      context.status().recordError(describe(failure));
      state = State.RETRYING;
    }
    long waitMs = RETRY_BACKOFF.delayMs(earlierFailures);
    if (failure instanceof TargetUnavailableException unavailable) {
      waitMs = Math.max(waitMs, unavailable.retryAfterMs());
    }
    return waitMs;
  }

  private static boolean isTransient(ErrorCode code) {
    return switch (code) {
      case FENCED_MEMBER_EPOCH,
          INVALID_PRODUCER_EPOCH,
          PRODUCER_FENCED,
          UNKNOWN_MEMBER_ID,
          UNKNOWN_TOPIC_ID,
          UNKNOWN_TOPIC_OR_PARTITION ->
          true;
      default -> code.isRetriable();
    };
  }

  private static String describe(Exception failure) {
    boolean hasClearMessage =
        failure instanceof BrokerException
            || failure instanceof TargetUnavailableException
            || failure instanceof RecordRejectedException
            || failure instanceof SQLException;
    return hasClearMessage
        ? String.valueOf(failure.getMessage())
        : failure.getClass().getSimpleName() + ": " + failure.getMessage();
  }

  private void closePartitions() {
    List.copyOf(partitions.values()).forEach(this::closePartition);
  }

  private void closePartition(AssignedPartition partition) {
    try {
      sink.flush(partition, true);
    } catch (Exception failure) {
      LOG.debug("The next owner will redo a part of pipe {}", context.pipe().name());
    }
    partitions.remove(partition.index());
    discard(partition);
  }

  private void discard(AssignedPartition partition) {
    sink.discard(partition);
    partition.forgetCounts();
  }

  /** The task's partitions pass to the other nodes, which fail in turn at the same record. */
  private void fail(String reason) {
    context.status().recordAndLogError(reason);
    state = State.FAILED;
  }

  private void leave() {
    discardPartitions();
    if (membership != null) {
      membership.leave();
      membership = null;
    }
  }

  private void discardPartitions() {
    partitions.values().forEach(this::discard);
    partitions.clear();
  }

  private void disconnect() {
    source.disconnect();
    sink.disconnect();
  }
}
