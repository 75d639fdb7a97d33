package dev.millrace.metadata.store;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataView;
import io.vertx.core.Future;
import java.util.List;

/** Where the controller's decisions are made durable: a journal on one node, Raft in a cluster. */
public interface MetadataLog {
  /**
   * Stores the entry and has every node {@link MetadataView#apply} it. It never blocks, and the
   * future may complete on any thread.
   *
   * @return what {@code apply} gave here. It fails with {@code NOT_CONTROLLER} if the entry was
   *     surely not stored, and with {@code REQUEST_TIMED_OUT} if it may yet be.
   */
  Future<Boolean> append(List<MetadataChange> entry);
}
