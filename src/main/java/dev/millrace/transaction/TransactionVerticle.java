package dev.millrace.transaction;

import dev.millrace.bus.Loops;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.metadata.MetadataView;
import dev.millrace.partition.Owners;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;

/** Runs a {@link TransactionService} on an event loop. */
public final class TransactionVerticle extends VerticleBase {
  private final Config config;
  private final MetadataView view;
  private final Owners owners;
  private final Loops loops;

  @SuppressWarnings("NullAway.Init") // Needs the context, which comes with start().
  private TransactionService service;

  public TransactionVerticle(Config config, MetadataView view, Owners owners, Loops loops) {
    this.config = config;
    this.view = view;
    this.owners = owners;
    this.loops = loops;
  }

  @Override
  public Future<?> start() {
    int node = config.get(Settings.NODE);
    service = new TransactionService(loops.on(context), node, Rules.of(config), view, owners);
    return service.start();
  }

  @Override
  public Future<?> stop() {
    service.stop();
    return Future.succeededFuture();
  }
}
