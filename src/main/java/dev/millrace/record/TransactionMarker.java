package dev.millrace.record;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The end of a producer's transaction in one partition. It is stored as Kafka's control batch, with
 * the decision in a record header, where clients do not look.
 *
 * <pre>
 * key: version (2), 0 to abort or 1 to commit (2)     value: version (2), coordinator epoch (4)
 * header "decision": version (1), position (8)
 * </pre>
 *
 * @param decisionPosition the position in the coordinator's log at which the transaction was
 *     decided
 */
public record TransactionMarker(
    long producerId,
    short producerEpoch,
    boolean isCommit,
    int coordinatorEpoch,
    long decisionPosition) {
  /** The decision of a marker that an operator requests. */
  public static final long NO_DECISION_POSITION = -1;

  private static final String DECISION = "decision";
  private static final byte VERSION = 1;
  private static final int KEY_BYTES = 4;
  private static final int VALUE_BYTES = 6;
  private static final int DECISION_BYTES = 9;

  /** Parses a whole control batch. */
  public static TransactionMarker of(Batch batch) {
    var record = new RecordCursor(batch);
    RecordContents message = record.next() ? record.message() : null;
    if (message == null) {
      throw noMarker(batch);
    }
    long decisionPosition = NO_DECISION_POSITION;
    for (Header header : message.headers()) {
      if (header.name().equals(DECISION) && header.value() != null) {
        decisionPosition = field(header.value(), DECISION_BYTES, batch).getLong(1);
      }
    }
    return new TransactionMarker(
        batch.producerId(),
        batch.producerEpoch(),
        field(message.key(), KEY_BYTES, batch).getShort(2) == 1,
        field(message.value(), VALUE_BYTES, batch).getInt(2),
        decisionPosition);
  }

  /** The control batch, at offset 0, in heap bytes that need no release. */
  public ByteBuf toBatch(long nowMs) {
    byte[] key = ByteBuffer.allocate(KEY_BYTES).putShort(2, (short) (isCommit ? 1 : 0)).array();
    byte[] value = ByteBuffer.allocate(VALUE_BYTES).putInt(2, coordinatorEpoch).array();
    byte[] decided =
        ByteBuffer.allocate(DECISION_BYTES).put(VERSION).putLong(decisionPosition).array();
    return new BatchBuilder()
        .producer(producerId, producerEpoch, -1)
        .control()
        .add(new RecordContents(nowMs, key, value, List.of(new Header(DECISION, decided))))
        .build();
  }

  private static ByteBuffer field(byte @Nullable [] bytes, int minBytes, Batch batch) {
    if (bytes == null || bytes.length < minBytes) {
      throw noMarker(batch);
    }
    return ByteBuffer.wrap(bytes);
  }

  private static BrokerException noMarker(Batch batch) {
    return new BrokerException(
        ErrorCode.CORRUPT_MESSAGE,
        "The control batch at offset " + batch.baseOffset() + " holds no marker");
  }
}
