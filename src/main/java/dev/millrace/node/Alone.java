package dev.millrace.node;

import dev.millrace.bus.Post;
import dev.millrace.cluster.ClusterFolder;
import dev.millrace.config.Settings;
import dev.millrace.metadata.Journal;
import dev.millrace.metadata.LocalLog;
import dev.millrace.metadata.MetadataLog;
import dev.millrace.metadata.OwnBeat;
import dev.millrace.metadata.Presence;
import dev.millrace.model.StartupException;
import dev.millrace.partition.TopicFolders;
import io.vertx.core.Vertx;
import io.vertx.core.VertxBuilder;
import io.vertx.core.VertxOptions;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/** A cluster of one, which keeps its metadata in a journal. */
final class Alone implements Footing {
  private static final long REGISTER_MS = 30_000;

  private final Basics basics;
  private final OwnBeat beat;
  private final MetadataLog log;

  Alone(Basics basics, Executor diskWorkers) throws IOException {
    this.basics = basics;
    DataFolder folder = basics.folder();
    ClusterFolder.refuseIfInCluster(basics.disk(), folder.path());
    Journal journal = Journal.open(basics.disk(), folder.journal());
    new TopicFolders(basics.disk(), folder.topics()).requireKnownTo(journal.loaded());
    beat = basics.newBeat();
    log = LocalLog.open(basics.config().get(Settings.NODE), journal, basics.view(), diskWorkers);
  }

  @Override
  public OwnBeat beat() {
    return beat;
  }

  @Override
  public MetadataLog log() {
    return log;
  }

  @Override
  public Presence presence() {
    return Presence.ofOnly(beat);
  }

  @Override
  public Vertx vertx(VertxBuilder builder, VertxOptions options) {
    return builder.with(options).build();
  }

  @Override
  public void connect(Vertx vertx, Post post) {}

  @Override
  public void awaitController(BooleanSupplier done) {
    if (!basics.waiting().until(done, REGISTER_MS)) {
      throw new StartupException("The metadata could not be stored in " + basics.folder().path());
    }
  }

  @Override
  public void frontEndsListen() {}

  @Override
  public boolean canSpareVote() {
    return true;
  }

  @Override
  public void handOver() {}

  @Override
  public void close() {}
}
