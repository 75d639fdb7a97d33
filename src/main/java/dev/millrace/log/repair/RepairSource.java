package dev.millrace.log.repair;

import io.vertx.core.Future;

/** The other replicas of a log. */
public interface RepairSource {
  /**
   * Batches on the heap that the request {@link RepairRead#accepts}. Or else none, and the first
   * later offset that any replica may have.
   */
  Future<RepairData> read(RepairRead request);
}
