package dev.millrace.pipe;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Broker;
import dev.millrace.config.Config;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.StoredPipe;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.pipe.define.Definition;
import dev.millrace.pipe.define.Definitions;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the pipes that run on this node in step with the config file and the metadata. */
final class Roster {
  private static final Logger LOG = LoggerFactory.getLogger(Roster.class);

  private final Broker broker;
  private final Config config;
  private final MetadataView view;
  private final List<Definition> fromFile;
  private final SortedMap<String, LocalPipe> pipes = new TreeMap<>();
  private final MeterRegistry registry;
  private final Map<String, PipeMeters> meters = new HashMap<>();
  private final Set<Future<?>> stopping = new HashSet<>();
  private @Nullable Map<String, StoredPipe> seen;
  private boolean isClosed;

  Roster(
      Broker broker,
      Config config,
      MetadataView view,
      List<Definition> fromFile,
      MeterRegistry registry) {
    this.registry = registry;
    this.broker = broker;
    this.config = config;
    this.view = view;
    this.fromFile = fromFile;
  }

  /** In order of name. */
  List<LocalPipe> all() {
    return List.copyOf(pipes.values());
  }

  @Nullable LocalPipe find(String name) {
    return pipes.get(name);
  }

  Map<String, Reports.Standing> standings() {
    review();
    Map<String, Reports.Standing> standings = new HashMap<>();
    pipes.forEach((name, pipe) -> standings.put(name, pipe.standing()));
    return standings;
  }

  void review() {
    Map<String, StoredPipe> stored = view.current().pipes();
    if (isClosed || stored.equals(seen)) {
      return;
    }
    seen = stored;
    Map<String, Definition> wanted = definitions(stored.values());
    for (LocalPipe pipe : all()) {
      Definition next = wanted.get(pipe.definition().name());
      if (next == null || !next.id().equals(pipe.definition().id())) {
        pipes.remove(pipe.definition().name());
        requireNonNull(meters.remove(pipe.definition().name())).remove();
        retire(pipe);
      }
    }
    wanted.forEach(
        (name, definition) ->
            pipes
                .computeIfAbsent(name, unused -> admit(definition))
                .follow(
                    definition,
                    stored.getOrDefault(name, StoredPipe.untouched(name)),
                    wanted.values()));
  }

  Future<?> close() {
    isClosed = true;
    pipes.values().forEach(this::retire);
    if (stopping.isEmpty()) {
      return Future.succeededFuture();
    }
    // The coordinator stops next. Once it has answered this, it has heard the workers leave.
    return Future.join(List.copyOf(stopping))
        .compose(unused -> broker.groups().listHere(Principal.NODE))
        .otherwiseEmpty();
  }

  private LocalPipe admit(Definition definition) {
    var pipe = new LocalPipe(broker, config, definition);
    meters.put(definition.name(), new PipeMeters(registry, definition.name(), pipe));
    return pipe;
  }

  private void retire(LocalPipe pipe) {
    Future<?> stopped = pipe.stop();
    stopping.add(stopped);
    stopped.onComplete(unused -> stopping.remove(stopped));
  }

  private Map<String, Definition> definitions(Collection<StoredPipe> stored) {
    Map<String, Definition> all = new HashMap<>();
    fromFile.forEach(pipe -> all.put(pipe.name(), pipe));
    for (StoredPipe pipe : stored) {
      StoredPipe.Declared declared = pipe.declared();
      try {
        if (declared != null
            && all.putIfAbsent(pipe.name(), Definitions.ofApi(pipe.name(), declared)) != null) {
          LOG.warn(
              "Pipe {} of the config file runs in place of one made through the API", pipe.name());
        }
      } catch (Refusal unknown) {
        LOG.warn("This node cannot run pipe {}: {}", pipe.name(), unknown.getMessage());
      }
    }
    return all;
  }
}
