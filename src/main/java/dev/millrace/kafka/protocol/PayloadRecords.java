package dev.millrace.kafka.protocol;

import dev.millrace.model.MemoryPayload;
import dev.millrace.model.Payload;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.RecordsSend;

/** Carries a payload through Kafka's generated writers to {@link ResponseWriter#writeRecords}. */
public final class PayloadRecords implements BaseRecords {
  private final int size;
  private Payload payload;

  public PayloadRecords(Payload payload) {
    this.payload = payload;
    size = payload.size();
  }

  /** Releases the payload, unless it has been written. */
  public void discard() {
    take().release();
  }

  Payload take() {
    Payload taken = payload;
    payload = MemoryPayload.EMPTY;
    return taken;
  }

  @Override
  public int sizeInBytes() {
    return size;
  }

  @Override
  public RecordsSend<? extends BaseRecords> toSend() {
    throw new UnsupportedOperationException("Kafka's own network layer is not used");
  }
}
