package dev.millrace.node;

import dev.millrace.bus.MessageRouter;
import dev.millrace.cluster.ClusterFolder;
import dev.millrace.config.Settings;
import dev.millrace.metadata.LocalHeartbeat;
import dev.millrace.metadata.NodeLiveness;
import dev.millrace.metadata.store.JournalMetadataLog;
import dev.millrace.metadata.store.MetadataJournal;
import dev.millrace.metadata.store.MetadataLog;
import dev.millrace.model.StartupException;
import dev.millrace.partition.TopicFolders;
import io.vertx.core.Vertx;
import io.vertx.core.VertxBuilder;
import io.vertx.core.VertxOptions;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/** A cluster of one, which keeps its metadata in a journal. */
final class SingleNodeMode implements ClusterMode {
  private static final long REGISTER_MS = 30_000;

  private final NodeContext nodeContext;
  private final LocalHeartbeat heartbeat;
  private final MetadataLog log;

  SingleNodeMode(NodeContext nodeContext, Executor diskWorkers) throws IOException {
    this.nodeContext = nodeContext;
    DataFolder folder = nodeContext.folder();
    ClusterFolder.refuseIfInCluster(nodeContext.disk(), folder.path());
    MetadataJournal journal = MetadataJournal.open(nodeContext.disk(), folder.journal());
    journal.requireCurrent(nodeContext.progress());
    new TopicFolders(nodeContext.disk(), folder.topics()).requireKnownTo(journal.loaded());
    heartbeat = nodeContext.newHeartbeat();
    log =
        JournalMetadataLog.open(
            nodeContext.config().get(Settings.NODE),
            journal,
            nodeContext.progress(),
            nodeContext.view(),
            diskWorkers);
  }

  @Override
  public LocalHeartbeat heartbeat() {
    return heartbeat;
  }

  @Override
  public MetadataLog log() {
    return log;
  }

  @Override
  public NodeLiveness liveness() {
    return NodeLiveness.singleNode(heartbeat);
  }

  @Override
  public Vertx vertx(VertxBuilder builder, VertxOptions options) {
    return builder.with(options).build();
  }

  @Override
  public void connect(Vertx vertx, MessageRouter router) {}

  @Override
  public void awaitController(BooleanSupplier done) {
    if (!nodeContext.metadataWaiter().until(done, REGISTER_MS)) {
      throw new StartupException(
          "The metadata could not be stored in " + nodeContext.folder().path());
    }
  }

  @Override
  public void onFrontEndsStarted() {}

  @Override
  public boolean canSpareVote() {
    return false;
  }

  @Override
  public void transferLeadership() {}

  @Override
  public void close() {}
}
