package dev.millrace.partition.api;

import dev.millrace.bus.Request;
import dev.millrace.model.PartitionId;
import dev.millrace.model.WireId;
import java.util.Map;

/**
 * What other settings would have retention remove from a partition, in offsets.
 *
 * @param deleted within {@link #HORIZON_MS}, beyond what the present settings remove by then
 */
public record RetentionPreview(long deleted, long held) {
  /** Looks ahead, or records that were written just now would seem safe from any retention. */
  public static final long HORIZON_MS = 60_000;

  /** {@code settings} are all that the topic would have, and are valid. */
  @WireId(151)
  public record Query(PartitionId partition, Map<String, String> settings)
      implements Request<RetentionPreview> {}
}
