package dev.millrace.pipe;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Broker;
import dev.millrace.broker.pipe.PipeGroups;
import dev.millrace.config.Config;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.StoredPipe;
import dev.millrace.model.BrokerException;
import dev.millrace.model.Principal;
import dev.millrace.pipe.changes.UnusedSlot;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.definition.PipeDefinitionParser;
import dev.millrace.pipe.inspect.WaitingDeadLetters;
import dev.millrace.pipe.schedule.PipeScheduler;
import dev.millrace.stream.table.KeyTables;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the pipes that run on this node in step with the config file and the metadata. */
final class PipeManager {
  private static final Logger LOG = LoggerFactory.getLogger(PipeManager.class);

  private final Broker broker;
  private final Config config;
  private final MetadataView view;
  private final List<PipeDefinition> fromFile;
  private final SortedMap<String, LocalPipe> pipes = new TreeMap<>();
  private final KeyTables keyTables;
  private final MeterRegistry registry;
  private final Map<String, PipeMetrics> metrics = new HashMap<>();
  private final Set<Future<?>> stopping = new HashSet<>();
  private @Nullable Map<String, StoredPipe> reconciled;
  private final PipeScheduler scheduler = new PipeScheduler();
  private final WaitingDeadLetters.ReadQueue deadLetterReads = new WaitingDeadLetters.ReadQueue();
  private final PipeGroups pipeGroups;
  private Metadata announced = Metadata.EMPTY;
  private boolean isClosed;

  PipeManager(
      Broker broker,
      Config config,
      MetadataView view,
      PipeGroups pipeGroups,
      List<PipeDefinition> fromFile,
      KeyTables keyTables,
      MeterRegistry registry) {
    this.keyTables = keyTables;
    this.registry = registry;
    this.broker = broker;
    this.config = config;
    this.view = view;
    this.fromFile = fromFile;
    this.pipeGroups = pipeGroups;
    PipeMetrics.register(registry, scheduler);
  }

  /** In order of name. */
  List<LocalPipe> all() {
    return List.copyOf(pipes.values());
  }

  @Nullable LocalPipe find(String name) {
    return pipes.get(name);
  }

  Map<String, PipeNodeStatus> nodeStatuses() {
    reconcile();
    Map<String, PipeNodeStatus> nodeStatuses = new HashMap<>();
    pipes.forEach((name, pipe) -> nodeStatuses.put(name, pipe.nodeStatus()));
    return nodeStatuses;
  }

  void onMetadataChange() {
    reconcile();
    Metadata before = announced;
    announced = view.current();
    pipes.values().forEach(pipe -> pipe.onMetadataChange(before, announced));
  }

  void reconcile() {
    Map<String, StoredPipe> stored = view.current().pipes();
    if (isClosed || stored.equals(reconciled)) {
      return;
    }
    reconciled = stored;
    Map<String, PipeDefinition> wanted = definitions(stored.values());
    pipeGroups.set(
        wanted.values().stream()
            .flatMap(pipe -> Stream.of(pipe.group(), pipe.resendGroup()))
            .toList(),
        wanted.values().stream()
            .filter(pipe -> pipe.to() instanceof PipeDefinition.ToTable)
            .map(PipeDefinition::group)
            .toList());
    for (LocalPipe pipe : all()) {
      PipeDefinition next = wanted.get(pipe.definition().name());
      if (next == null || !next.id().equals(pipe.definition().id())) {
        pipes.remove(pipe.definition().name());
        requireNonNull(metrics.remove(pipe.definition().name())).remove();
        awaitOnClose(pipe.delete());
      }
    }
    wanted.forEach(
        (name, definition) ->
            pipes
                .computeIfAbsent(name, unused -> create(definition))
                .update(
                    definition,
                    stored.getOrDefault(name, StoredPipe.initial(name)),
                    wanted.values()));
  }

  /** Goes on dropping the slots that pipes had left before this node last stopped. */
  void dropUnusedSlots() {
    broker
        .loop()
        .diskWorkers()
        .run(() -> UnusedSlot.readAll(config))
        .onFailure(error -> LOG.warn("Unused replication slots cannot be listed", error))
        .onSuccess(earlier -> earlier.forEach(this::dropSlotOf));
  }

  private void dropSlotOf(PipeDefinition earlier) {
    LocalPipe pipe = pipes.get(earlier.name());
    if (pipe == null || !pipe.definition().id().equals(earlier.id())) {
      pipe = newPipe(earlier);
    }
    pipe.dropSlotOf(earlier);
  }

  Future<?> close() {
    isClosed = true;
    pipes.values().forEach(pipe -> awaitOnClose(pipe.stop()));
    if (stopping.isEmpty()) {
      return Future.succeededFuture();
    }
    // The group coordinator stops next. Once it has responded to this call, it has also handled the
    // tasks' leave requests.
    return Future.join(List.copyOf(stopping))
        .compose(unused -> broker.groups().listLocal(Principal.NODE))
        .otherwiseEmpty();
  }

  private LocalPipe create(PipeDefinition definition) {
    var pipe = newPipe(definition);
    metrics.put(definition.name(), new PipeMetrics(registry, definition.name(), pipe));
    return pipe;
  }

  private LocalPipe newPipe(PipeDefinition definition) {
    return new LocalPipe(broker, config, keyTables, scheduler, deadLetterReads, definition);
  }

  private void awaitOnClose(Future<?> stopped) {
    stopping.add(stopped);
    stopped.onComplete(unused -> stopping.remove(stopped));
  }

  private Map<String, PipeDefinition> definitions(Collection<StoredPipe> stored) {
    Map<String, PipeDefinition> all = new HashMap<>();
    fromFile.forEach(pipe -> all.put(pipe.name(), pipe));
    for (StoredPipe pipe : stored) {
      StoredPipe.Declared declared = pipe.declared();
      try {
        if (declared != null
            && all.putIfAbsent(pipe.name(), PipeDefinitionParser.fromApi(pipe.name(), declared))
                != null) {
          LOG.warn(
              "Pipe {} of the config file runs in place of one made through the API", pipe.name());
        }
      } catch (BrokerException unknown) {
        LOG.warn("This node cannot run pipe {}: {}", pipe.name(), unknown.getMessage());
      }
    }
    return all;
  }
}
