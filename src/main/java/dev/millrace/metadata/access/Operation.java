package dev.millrace.metadata.access;

import dev.millrace.model.WireId;
import java.util.Arrays;
import java.util.Optional;

/** What an ACL allows or denies. The names and the stored codes are Kafka's. */
public enum Operation {
  @WireId(2)
  ALL(2),
  @WireId(3)
  READ(3),
  @WireId(4)
  WRITE(4),
  @WireId(5)
  CREATE(5),
  @WireId(6)
  DELETE(6),
  @WireId(7)
  ALTER(7),
  @WireId(8)
  DESCRIBE(8),
  @WireId(9)
  CLUSTER_ACTION(9),
  @WireId(10)
  DESCRIBE_CONFIGS(10),
  @WireId(11)
  ALTER_CONFIGS(11),
  @WireId(12)
  IDEMPOTENT_WRITE(12);

  private final byte code;

  Operation(int code) {
    this.code = (byte) code;
  }

  public static Optional<Operation> withCode(int code) {
    return Arrays.stream(values()).filter(each -> each.code == code).findAny();
  }

  public byte code() {
    return code;
  }

  /**
   * This operation's bit in a set of operations, which is an {@code int} as in Kafka's protocol.
   */
  public int bit() {
    return 1 << code;
  }

  public static int bits(Operation... operations) {
    return Arrays.stream(operations).mapToInt(Operation::bit).sum();
  }
}
