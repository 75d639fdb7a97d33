package dev.millrace.metadata.access;

import static dev.millrace.metadata.access.Operation.ALTER;
import static dev.millrace.metadata.access.Operation.ALTER_CONFIGS;
import static dev.millrace.metadata.access.Operation.CLUSTER_ACTION;
import static dev.millrace.metadata.access.Operation.CREATE;
import static dev.millrace.metadata.access.Operation.DELETE;
import static dev.millrace.metadata.access.Operation.DESCRIBE;
import static dev.millrace.metadata.access.Operation.DESCRIBE_CONFIGS;
import static dev.millrace.metadata.access.Operation.IDEMPOTENT_WRITE;
import static dev.millrace.metadata.access.Operation.READ;
import static dev.millrace.metadata.access.Operation.WRITE;

import dev.millrace.model.WireId;
import java.util.Arrays;
import java.util.Optional;

/** What an ACL is about. The names and the stored codes are Kafka's. */
public enum ResourceType {
  @WireId(2)
  TOPIC(2, READ, WRITE, CREATE, DELETE, ALTER, DESCRIBE, DESCRIBE_CONFIGS, ALTER_CONFIGS),
  @WireId(3)
  GROUP(3, READ, DELETE, DESCRIBE, DESCRIBE_CONFIGS, ALTER_CONFIGS),
  @WireId(4)
  CLUSTER(
      4,
      CREATE,
      ALTER,
      DESCRIBE,
      CLUSTER_ACTION,
      DESCRIBE_CONFIGS,
      ALTER_CONFIGS,
      IDEMPOTENT_WRITE),
  @WireId(5)
  TRANSACTIONAL_ID(5, WRITE, DESCRIBE);

  private final byte code;
  private final int operations;

  ResourceType(int code, Operation... operations) {
    this.code = (byte) code;
    this.operations = Operation.bits(operations);
  }

  public static Optional<ResourceType> withCode(int code) {
    return Arrays.stream(values()).filter(each -> each.code == code).findAny();
  }

  public byte code() {
    return code;
  }

  /** Whether the operation means anything for this type. */
  public boolean has(Operation operation) {
    return operation == Operation.ALL || (operations & operation.bit()) != 0;
  }

  /** The bits of the operations that apply to this type. */
  public int operations() {
    return operations;
  }
}
