package dev.millrace.node;

import dev.millrace.bus.Post;
import dev.millrace.metadata.MetadataLog;
import dev.millrace.metadata.OwnBeat;
import dev.millrace.metadata.Presence;
import io.vertx.core.Vertx;
import io.vertx.core.VertxBuilder;
import io.vertx.core.VertxOptions;
import java.util.function.BooleanSupplier;

/** All that differs between a node that runs alone and one in a cluster. Methods may block. */
interface Footing extends AutoCloseable {
  OwnBeat beat();

  MetadataLog log();

  Presence presence();

  Vertx vertx(VertxBuilder builder, VertxOptions options);

  /** Lets mail go to and come from other nodes. */
  void connect(Vertx vertx, Post post);

  /** Waits, while the node starts, for the controller to bring the condition about. */
  void awaitController(BooleanSupplier done);

  /** The front ends have started. Returns when the node may call itself ready. */
  void frontEndsListen();

  /** Whether the metadata's majority does not hang on this node, or could never do without it. */
  boolean canSpareVote();

  /** Moves what this node leads to the others. */
  void handOver();

  /** Call it before Vert.x closes. */
  @Override
  void close();
}
