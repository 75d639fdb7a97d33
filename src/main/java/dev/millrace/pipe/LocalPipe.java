package dev.millrace.pipe;

import dev.millrace.broker.Broker;
import dev.millrace.broker.PipeReport;
import dev.millrace.broker.PipeReport.State;
import dev.millrace.config.Config;
import dev.millrace.metadata.StoredPipe;
import dev.millrace.model.Principal;
import dev.millrace.pipe.define.Definition;
import dev.millrace.pipe.file.FolderSink;
import dev.millrace.pipe.http.EndpointSink;
import dev.millrace.pipe.run.Calls;
import dev.millrace.pipe.run.Job;
import dev.millrace.pipe.run.ResendSource;
import dev.millrace.pipe.run.Sink;
import dev.millrace.pipe.run.Source;
import dev.millrace.pipe.run.TopicSink;
import dev.millrace.pipe.run.TopicSource;
import dev.millrace.pipe.run.Vitals;
import dev.millrace.pipe.run.Worker;
import dev.millrace.pipe.sql.TableSink;
import dev.millrace.pipe.sql.TableSource;
import io.vertx.core.Future;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One pipe on this node: its worker, and a second while dead letters are sent again. */
final class LocalPipe {
  private final Broker broker;
  private final Config config;
  private final Vitals vitals;
  private Definition definition;
  private @Nullable StoredPipe stored;
  private volatile @Nullable Worker main;
  private volatile @Nullable Worker resender;
  private Future<?> stopped = Future.succeededFuture();

  LocalPipe(Broker broker, Config config, Definition definition) {
    this.broker = broker;
    this.config = config;
    this.definition = definition;
    vitals = new Vitals(definition.name(), broker.node());
  }

  Definition definition() {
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

  Reports.Standing standing() {
    return new Reports.Standing(definition.id(), state(), counts(), vitals.lastError());
  }

  /** For any thread, as is {@link #counts}. Resending shows only when it is in trouble. */
  State state() {
    Worker first = main;
    Worker second = resender;
    State state = first == null ? State.STARTING : first.state();
    State resending = second == null ? state : second.state();
    return resending.compareTo(State.RETRYING) >= 0
        ? Collections.max(List.of(state, resending))
        : state;
  }

  PipeReport.Counts counts() {
    return vitals.counts();
  }

  /** Any change starts the pipe afresh, from its stored position. */
  void follow(Definition latest, StoredPipe steering, Collection<Definition> all) {
    if (steering.equals(stored)) {
      return;
    }
    stop();
    definition = latest;
    stored = steering;
    if (steering.paused()) {
      return;
    }
    Job job = job(latest.group(), all);
    main = new Worker(job, sourceOf(job), sinkOf(job)).start();
    String deadLetters = latest.deadLetters();
    if (deadLetters != null && !steering.resendEnds().isEmpty()) {
      Job again = job(latest.resendGroup(), all);
      resender =
          new Worker(again, new ResendSource(again, deadLetters, steering), sinkOf(again)).start();
    }
  }

  /** Completes once no worker of this pipe is left. */
  Future<?> stop() {
    for (Worker worker : Arrays.asList(main, resender)) {
      if (worker != null) {
        stopped = Future.join(stopped, worker.stop()).mapEmpty();
      }
    }
    main = null;
    resender = null;
    return stopped;
  }

  private Job job(String group, Collection<Definition> all) {
    return new Job(definition, group, owner(), List.copyOf(all), config, new Calls(broker), vitals);
  }

  private static Source sourceOf(Job job) {
    return job.pipe().from() instanceof Definition.FromTable table
        ? new TableSource(job, table)
        : new TopicSource(job, ((Definition.TopicEnd) job.pipe().from()).topic());
  }

  private static Sink sinkOf(Job job) {
    Definition.To to = job.pipe().to();
    if (to instanceof Definition.ToTable table) {
      return new TableSink(job, table);
    }
    if (to instanceof Definition.ToEndpoint endpoint) {
      return new EndpointSink(job, endpoint);
    }
    if (to instanceof Definition.ToFolder folder) {
      return new FolderSink(job, folder);
    }
    return new TopicSink(job, ((Definition.TopicEnd) to).topic());
  }
}
