package dev.millrace.node;

import dev.millrace.broker.Broker;
import dev.millrace.broker.NodeServices;
import dev.millrace.broker.audit.AuditWriter;
import dev.millrace.broker.audit.UnwrittenEntries;
import dev.millrace.bus.LoopFactory;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs the {@link AuditWriter}. It starts before all that records entries, and stops after it. */
final class AuditVerticle extends VerticleBase {
  private final LoopFactory loops;
  private final NodeServices services;
  private final UnwrittenEntries file;
  private List<byte[]> fromFile;
  private @Nullable AuditWriter writer;

  /** Blocks to read the file. */
  AuditVerticle(LoopFactory loops, NodeServices services, UnwrittenEntries file)
      throws IOException {
    this.loops = loops;
    this.services = services;
    this.file = file;
    fromFile = file.load();
  }

  @Override
  public Future<?> start() {
    var broker = new Broker(loops.on(context), "audit", services);
    var started =
        new AuditWriter(broker.loop(), broker.audit(), services.view(), broker.publisher(), file);
    return broker
        .open()
        .onSuccess(
            unused -> {
              writer = started;
              started.start(fromFile);
              fromFile = List.of();
            });
  }

  @Override
  public Future<?> stop() {
    return writer == null ? Future.succeededFuture() : writer.stop();
  }
}
