package dev.millrace.stream.seek;

import dev.millrace.json.JsonWriter;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The start offsets of a whole topic, shared by the subscribers who requested them together. Each
 * encoding is made once for them all. Use on one loop only.
 */
public final class SharedStartOffsets {
  private final StartOffsets start;
  private final Map<Integer, LeaderStatus> unstable;
  private byte @Nullable [] offsetsJson;
  private byte @Nullable [] endsJson;

  private @Nullable PackedStartOffsets packed;

  SharedStartOffsets(StartOffsets start, Map<Integer, LeaderStatus> unstable) {
    this.start = start;
    this.unstable = unstable;
  }

  /** Only of the partitions that have records past their last stable offsets. */
  public Map<Integer, LeaderStatus> unstable() {
    return unstable;
  }

  public StartOffsets start() {
    return start;
  }

  public void writeOffsets(JsonWriter json) {
    if (offsetsJson == null) {
      offsetsJson = encode(start.offsets());
    }
    json.name("offsets").encoded(offsetsJson);
  }

  public void writeEnds(JsonWriter json) {
    if (endsJson == null) {
      endsJson = encode(start.ends());
    }
    json.name("ends").encoded(endsJson);
  }

  public PackedStartOffsets packed() {
    if (packed == null) {
      packed = new PackedStartOffsets(start);
    }
    return packed;
  }

  private static byte[] encode(Map<Integer, Long> offsets) {
    return new JsonWriter().offsets(offsets).toBytes();
  }
}
