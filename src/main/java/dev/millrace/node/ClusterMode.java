package dev.millrace.node;

import dev.millrace.bus.MessageRouter;
import dev.millrace.metadata.LocalHeartbeat;
import dev.millrace.metadata.NodeLiveness;
import dev.millrace.metadata.store.MetadataLog;
import io.vertx.core.Vertx;
import io.vertx.core.VertxBuilder;
import io.vertx.core.VertxOptions;
import java.util.function.BooleanSupplier;

/** All that differs between a node that runs alone and one in a cluster. Methods may block. */
interface ClusterMode extends AutoCloseable {
  LocalHeartbeat heartbeat();

  MetadataLog log();

  NodeLiveness liveness();

  Vertx vertx(VertxBuilder builder, VertxOptions options);

  /** Lets messages go to and come from other nodes. */
  void connect(Vertx vertx, MessageRouter router);

  /** Waits, while the node starts, until the controller has made the condition true. */
  void awaitController(BooleanSupplier done);

  /** The front ends have started. Returns when the node may call itself ready. */
  void onFrontEndsStarted();

  /** Whether the metadata quorum can do without this node. */
  boolean canSpareVote();

  /** Moves the leadership of partitions and of the metadata log to other nodes. */
  void transferLeadership();

  /** Call it before Vert.x closes. */
  @Override
  void close();
}
