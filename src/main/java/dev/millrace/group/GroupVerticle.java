package dev.millrace.group;

import dev.millrace.bus.LoopFactory;
import dev.millrace.config.Config;
import dev.millrace.metadata.MetadataView;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.security.Authorizer;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;

/** Runs a {@link GroupService} on an event loop. */
public final class GroupVerticle extends VerticleBase {
  private final Config config;
  private final MetadataView view;
  private final PartitionOwners owners;
  private final LoopFactory loops;
  private final Authorizer authorizer;

  @SuppressWarnings("NullAway.Init") // Needs the context, which comes with start().
  private GroupService service;

  public GroupVerticle(
      Config config,
      MetadataView view,
      PartitionOwners owners,
      LoopFactory loops,
      Authorizer authorizer) {
    this.config = config;
    this.view = view;
    this.owners = owners;
    this.loops = loops;
    this.authorizer = authorizer;
  }

  @Override
  public Future<?> start() {
    service = new GroupService(loops.on(context), config, view, owners, authorizer);
    return service.start();
  }

  @Override
  public Future<?> stop() {
    service.stop();
    return Future.succeededFuture();
  }
}
