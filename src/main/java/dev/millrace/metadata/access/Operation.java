package dev.millrace.metadata.access;

import java.util.Arrays;
import java.util.Optional;

/** What an ACL allows or denies. The names and the stored codes are Kafka's. */
public enum Operation {
  ALL(2),
  READ(3),
  WRITE(4),
  CREATE(5),
  DELETE(6),
  ALTER(7),
  DESCRIBE(8),
  CLUSTER_ACTION(9),
  DESCRIBE_CONFIGS(10),
  ALTER_CONFIGS(11),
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

  /** Its place in a set of operations, which is an {@code int} as in Kafka's protocol. */
  public int bit() {
    return 1 << code;
  }

  public static int bits(Operation... operations) {
    return Arrays.stream(operations).mapToInt(Operation::bit).sum();
  }
}
