package dev.millrace.pipe.runtime;

import dev.millrace.broker.pipe.PipeReport.State;
import dev.millrace.bus.Loop;
import dev.millrace.filter.InvalidExpressionException;
import dev.millrace.metadata.Topic;
import dev.millrace.model.Backoff;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.pipe.definition.CycleDetector;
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
 * Runs one pipe on one node, as a member of its group and on a thread of its own. Call the public
 * methods on the loop.
 */
public final class PipeTask {
  private static final Logger LOG = LoggerFactory.getLogger(PipeTask.class);
  private static final long NODE_POLL_MS = 50;
  private static final long TOPIC_POLL_MS = 200;

  /** A new assignment ends this sleep early. */
  private static final long STANDBY_SLEEP_MS = 5000;

  private static final Backoff RETRY_BACKOFF = new Backoff(50, 5000);
  private static final long STOP_TIMEOUT_MS = 3000;

  /**
   * A transient error, such as a change of leader or owner, is reported only after this many
   * attempts.
   */
  private static final int UNREPORTED_TRANSIENT_FAILURES = 6;

  private final TaskContext context;
  private final BlockingCalls calls;
  private final PipeSource source;
  private final PipeSink sink;
  private final Thread thread;
  private final Promise<Void> ended = Promise.promise();
  private final Map<Integer, AssignedPartition> partitions = new TreeMap<>();
  private volatile State state = State.STARTING;
  private @Nullable TaskMembership membership;

  /** The latest membership, so that the loop can leave the group if the thread hangs. */
  private volatile @Nullable TaskMembership lastMembership;

  public PipeTask(TaskContext context, PipeSource source, PipeSink sink) {
    this.context = context;
    this.source = source;
    this.sink = sink;
    calls = context.calls();
    thread = new Thread(this::run, "millrace-pipe-" + context.pipe().name());
    thread.setDaemon(true);
  }

  public PipeTask start() {
    thread.start();
    return this;
  }

  public State state() {
    return state;
  }

  /** Lets the write in progress finish, and interrupts it after a timeout. */
  public Future<Void> stop() {
    calls.requestStop();
    Loop loop = calls.broker().loop();
    long timer =
        loop.after(
            STOP_TIMEOUT_MS,
            () -> {
              thread.interrupt();
              Optional.ofNullable(lastMembership).ifPresent(TaskMembership::leave);
              ended.tryComplete();
              loop.diskWorkers().run(Executors.callable(this::disconnect));
            });
    return ended.future().onComplete(unused -> loop.cancel(timer));
  }

  private void run() {
    try {
      pollUntilStopped(prepare());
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
    } finally {
      leave();
      disconnect();
      calls.broker().loop().execute(ended::tryComplete);
    }
  }

  /** The config file, or the other pipes, may have changed since this one was declared. */
  private RecordProcessor prepare() throws TaskFailedException {
    try {
      context.accessPolicy().check(context.pipe().from());
      context.accessPolicy().check(context.pipe().to());
      if (!context.pipe().isFromFile()) {
        CycleDetector.requireNoCycle(context.pipe(), context.allPipes());
      }
      return new RecordProcessor(context, RecordTransform.of(context.pipe()), sink);
    } catch (BrokerException | InvalidExpressionException e) {
      throw new TaskFailedException(String.valueOf(e.getMessage()));
    }
  }

  private void pollUntilStopped(RecordProcessor processor)
      throws TaskFailedException, InterruptedException {
    int failures = 0;
    while (!calls.isStopping() && !source.isExhausted(List.copyOf(partitions.values()))) {
      try {
        pollOnce(processor);
        failures = 0;
      } catch (TaskFailedException | InterruptedException end) {
        throw end;
      } catch (Exception failure) {
        // A target that fails now and then must not be treated as one that stays down.
        if (partitions.values().stream().anyMatch(AssignedPartition::hasAdvanced)) {
          failures = 0;
        }
        resetAndBackOff(failure, failures++);
      }
    }
  }

  private void pollOnce(RecordProcessor processor) throws Exception {
    if (!calls.metadata().isUp(calls.broker().node())) {
      calls.sleep(NODE_POLL_MS);
      return;
    }
    TaskContext.authorize(calls.broker().authorizer(), context.owner(), context.pipe());
    Topic topic = source.topic();
    if (membership != null && (topic == null || !membership.isFor(topic))) {
      leave();
    }
    if (topic == null) {
      state = State.WAITING;
      calls.sleep(TOPIC_POLL_MS);
      return;
    }
    if (membership == null) {
      membership = TaskMembership.join(context, topic);
      lastMembership = membership;
    }
    updateAssignment(membership, topic);
    if (membership.hasAssignment() && (state != State.RETRYING || partitions.isEmpty())) {
      state = State.RUNNING;
    }
    if (partitions.isEmpty()) {
      disconnect();
      calls.sleep(STANDBY_SLEEP_MS);
      return;
    }
    List<AssignedPartition> assigned = List.copyOf(partitions.values());
    source.poll(assigned, processor);
    // Flushed here because a failure is retried here, and not when the partition is closed.
    boolean force = source.isExhausted(assigned);
    for (AssignedPartition partition : assigned) {
      sink.flush(partition, force);
    }
    state = State.RUNNING;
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

  private void resetAndBackOff(Exception failure, int earlierFailures) throws InterruptedException {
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
    Loop clock = calls.broker().loop();
    long untilMs = clock.monotonicMs() + waitMs;
    while (!calls.isStopping() && clock.monotonicMs() < untilMs) {
      if (membership != null) {
        membership.release(() -> {});
      }
      calls.sleep(untilMs - clock.monotonicMs());
    }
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
    sink.discard(partition);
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
    partitions.values().forEach(sink::discard);
    partitions.clear();
  }

  private void disconnect() {
    source.disconnect();
    sink.disconnect();
  }
}
