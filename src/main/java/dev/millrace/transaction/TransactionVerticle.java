package dev.millrace.transaction;

import dev.millrace.bus.LoopFactory;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.metadata.MetadataView;
import dev.millrace.partition.api.PartitionOwners;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;

/** Runs a {@link TransactionService} on an event loop. */
public final class TransactionVerticle extends VerticleBase {
  private final Config config;
  private final MetadataView view;
  private final PartitionOwners owners;
  private final LoopFactory loops;

  @SuppressWarnings("NullAway.Init") // Needs the context, which comes with start().
  private TransactionService service;

  public TransactionVerticle(
      Config config, MetadataView view, PartitionOwners owners, LoopFactory loops) {
    this.config = config;
    this.view = view;
    this.owners = owners;
    this.loops = loops;
  }

  @Override
  public Future<?> start() {
    int node = config.get(Settings.NODE);
    service =
        new TransactionService(loops.on(context), node, TransactionLimits.of(config), view, owners);
    return service.start();
  }

  @Override
  public Future<?> stop() {
    service.stop();
    return Future.succeededFuture();
  }
}
