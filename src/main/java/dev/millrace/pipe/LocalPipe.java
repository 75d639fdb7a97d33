package dev.millrace.pipe;

import dev.millrace.broker.Broker;
import dev.millrace.broker.pipe.PipeReport;
import dev.millrace.broker.pipe.PipeReport.State;
import dev.millrace.config.Config;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.StoredPipe;
import dev.millrace.model.Principal;
import dev.millrace.pipe.changes.SlotKeeper;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.inspect.WaitingDeadLetters;
import dev.millrace.pipe.runtime.BlockingCalls;
import dev.millrace.pipe.runtime.PipeStatus;
import dev.millrace.pipe.runtime.TaskContext;
import dev.millrace.pipe.runtime.TaskSchemas;
import dev.millrace.pipe.schedule.PipeScheduler;
import dev.millrace.pipe.schedule.TaskMemory;
import dev.millrace.pipe.task.PipeTask;
import dev.millrace.stream.table.KeyTables;
import io.vertx.core.Future;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One pipe on this node: its task, and a second task while dead letters are resent. */
final class LocalPipe {
  private final Broker broker;
  private final Config config;
  private final KeyTables keyTables;
  private final PipeScheduler scheduler;
  private final PipeStatus status;
  private final SlotKeeper slotKeeper;
  private final WaitingDeadLetters.ReadQueue deadLetterReads;
  private PipeDefinition definition;
  private WaitingDeadLetters waitingDeadLetters;

  /** As last read, for when the group's coordinator cannot be reached. */
  private Map<String, PipeReport.Counts> storedCounts = Map.of();

  private @Nullable StoredPipe stored;
  private volatile List<PipeDefinition> allPipes = List.of();
  private volatile @Nullable PipeTask mainTask;
  private volatile @Nullable PipeTask resendTask;
  private Future<?> stopped = Future.succeededFuture();

  LocalPipe(
      Broker broker,
      Config config,
      KeyTables keyTables,
      PipeScheduler scheduler,
      WaitingDeadLetters.ReadQueue deadLetterReads,
      PipeDefinition definition) {
    this.keyTables = keyTables;
    this.scheduler = scheduler;
    this.broker = broker;
    this.config = config;
    this.definition = definition;
    this.deadLetterReads = deadLetterReads;
    waitingDeadLetters = new WaitingDeadLetters(broker, deadLetterReads, definition);
    slotKeeper = new SlotKeeper(broker.loop());
    status = new PipeStatus(definition.name(), broker.node());
  }

  PipeDefinition definition() {
    return definition;
  }

  /** A pipe from the config file acts as the node itself. */
  Principal owner() {
    StoredPipe.Declared declared = stored == null ? null : stored.declared();
    return declared == null || definition.isFromFile() ? Principal.NODE : declared.owner();
  }

  boolean isPaused() {
    return stored != null && stored.paused();
  }

  PipeNodeStatus nodeStatus() {
    return new PipeNodeStatus(
        definition.id(), state(), status.counts(), status.lastError(), status.slot());
  }

  /** Thread-safe. The resend task's state shows only while it is retrying or has failed. */
  State state() {
    PipeTask main = mainTask;
    PipeTask resend = resendTask;
    State state = main == null ? State.STARTING : main.state();
    State resending = resend == null ? state : resend.state();
    return resending.compareTo(State.RETRYING) >= 0
        ? Collections.max(List.of(state, resending))
        : state;
  }

  /** Thread-safe. */
  PipeReport.@Nullable Slot slot() {
    return status.slot();
  }

  Map<String, PipeReport.Counts> storedCounts() {
    return storedCounts;
  }

  void setStoredCounts(Map<String, PipeReport.Counts> counts) {
    storedCounts = counts;
  }

  WaitingDeadLetters waitingDeadLetters() {
    return waitingDeadLetters;
  }

  /** Any change restarts the pipe from its stored position. */
  void update(PipeDefinition latest, StoredPipe latestStored, Collection<PipeDefinition> all) {
    allPipes = List.copyOf(all);
    if (latestStored.equals(stored)) {
      return;
    }
    stop();
    if (!latest.written().equals(definition.written())) {
      waitingDeadLetters = new WaitingDeadLetters(broker, deadLetterReads, latest);
    }
    PipeDefinition earlier = definition;
    definition = latest;
    stored = latestStored;
    slotKeeper.watch(
        context(latest, latest.group()), () -> latestStored.paused() || state() == State.FAILED);
    if (!earlier.from().equals(latest.from())) {
      dropSlotOf(earlier);
    }
    if (latestStored.paused()) {
      return;
    }
    TaskContext context = context(latest, latest.group());
    mainTask =
        new PipeTask(
                context,
                Connectors.sourceOf(context, latestStored),
                Connectors.sinkOf(context, latestStored))
            .start();
    startResend(latestStored);
  }

  private void restartResend() {
    PipeTask earlier = resendTask;
    if (earlier != null && stored != null) {
      stopped = Future.join(stopped, earlier.stop()).mapEmpty();
      startResend(stored);
    }
  }

  private void startResend(StoredPipe latestStored) {
    String deadLetters = definition.deadLetters();
    if (deadLetters != null && !latestStored.resendEnds().isEmpty()) {
      TaskContext resendContext = context(definition, definition.resendGroup());
      resendTask =
          new PipeTask(
                  resendContext,
                  Connectors.resendSourceOf(resendContext, deadLetters, latestStored),
                  Connectors.sinkOf(resendContext, latestStored))
              .start();
    }
  }

  void onMetadataChange(Metadata before, Metadata now) {
    for (PipeTask task : Arrays.asList(mainTask, resendTask)) {
      if (task != null) {
        task.onMetadataChange(before, now);
      }
    }
  }

  /** Completes once every task of this pipe has ended. */
  Future<?> stop() {
    for (PipeTask task : Arrays.asList(mainTask, resendTask)) {
      if (task != null) {
        stopped = Future.join(stopped, task.stop()).mapEmpty();
      }
    }
    mainTask = null;
    resendTask = null;
    return stopped;
  }

  /** Stops a pipe that was deleted, and removes what it has made in its source database. */
  Future<?> delete() {
    stop();
    slotKeeper.onDeleted();
    return dropSlotOf(definition);
  }

  /** Drops the slot of an earlier definition of this pipe, unless it is still used. */
  Future<?> dropSlotOf(PipeDefinition earlier) {
    return slotKeeper.dropIfUnused(context(earlier, earlier.group()), stopped);
  }

  private TaskContext context(PipeDefinition pipe, String group) {
    var calls = new BlockingCalls(broker);
    return new TaskContext(
        pipe,
        group,
        owner(),
        () -> allPipes,
        config,
        keyTables,
        calls,
        new TaskSchemas(calls),
        new TaskMemory(scheduler),
        status,
        () -> broker.loop().execute(this::restartResend));
  }
}
