package dev.millrace.model;

import java.lang.reflect.Field;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;

/**
 * Why a request failed. Each has the name and the number of the Kafka error that it becomes on the
 * TCP port.
 */
public enum ErrorCode {
  // Records
  @WireId(2)
  CORRUPT_MESSAGE,
  @WireId(87)
  INVALID_RECORD,
  @WireId(32)
  INVALID_TIMESTAMP,
  @WireId(10)
  MESSAGE_TOO_LARGE,
  @WireId(76)
  UNSUPPORTED_COMPRESSION_TYPE,

  // Producers
  @WireId(21)
  INVALID_REQUIRED_ACKS,
  @WireId(47)
  INVALID_PRODUCER_EPOCH,
  @WireId(48)
  INVALID_TXN_STATE,
  @WireId(45)
  OUT_OF_ORDER_SEQUENCE_NUMBER,
  @WireId(52)
  TRANSACTION_COORDINATOR_FENCED,
  @WireId(59)
  UNKNOWN_PRODUCER_ID,

  // Transactions
  @WireId(51)
  CONCURRENT_TRANSACTIONS,
  @WireId(49)
  INVALID_PRODUCER_ID_MAPPING,
  @WireId(50)
  INVALID_TRANSACTION_TIMEOUT,
  @WireId(90)
  PRODUCER_FENCED,
  @WireId(120)
  TRANSACTION_ABORTABLE,
  @WireId(105)
  TRANSACTIONAL_ID_NOT_FOUND,
  @WireId(88)
  UNSTABLE_OFFSET_COMMIT,

  // Partitions
  @WireId(74)
  FENCED_LEADER_EPOCH,
  @WireId(56)
  KAFKA_STORAGE_ERROR,
  @WireId(19)
  NOT_ENOUGH_REPLICAS,
  @WireId(6)
  NOT_LEADER_OR_FOLLOWER,
  @WireId(1)
  OFFSET_OUT_OF_RANGE,
  @WireId(75)
  UNKNOWN_LEADER_EPOCH,

  // Topics
  @WireId(103)
  INCONSISTENT_TOPIC_ID,
  @WireId(40)
  INVALID_CONFIG,
  @WireId(37)
  INVALID_PARTITIONS,
  @WireId(38)
  INVALID_REPLICATION_FACTOR,
  @WireId(39)
  INVALID_REPLICA_ASSIGNMENT,
  @WireId(17)
  INVALID_TOPIC_EXCEPTION,
  @WireId(44)
  POLICY_VIOLATION,
  @WireId(36)
  TOPIC_ALREADY_EXISTS,
  @WireId(100)
  UNKNOWN_TOPIC_ID,
  @WireId(3)
  UNKNOWN_TOPIC_OR_PARTITION,

  // Cluster
  @WireId(102)
  BROKER_ID_NOT_REGISTERED,
  @WireId(84)
  ELECTION_NOT_NEEDED,
  @WireId(83)
  ELIGIBLE_LEADERS_NOT_AVAILABLE,
  @WireId(85)
  NO_REASSIGNMENT_IN_PROGRESS,
  @WireId(41)
  NOT_CONTROLLER,
  @WireId(78)
  OFFSET_NOT_AVAILABLE,
  @WireId(80)
  PREFERRED_LEADER_NOT_AVAILABLE,

  // Groups
  @WireId(14)
  COORDINATOR_LOAD_IN_PROGRESS,
  @WireId(15)
  COORDINATOR_NOT_AVAILABLE,
  @WireId(82)
  FENCED_INSTANCE_ID,
  @WireId(110)
  FENCED_MEMBER_EPOCH,
  @WireId(69)
  GROUP_ID_NOT_FOUND,
  @WireId(81)
  GROUP_MAX_SIZE_REACHED,
  @WireId(86)
  GROUP_SUBSCRIBED_TO_TOPIC,
  @WireId(22)
  ILLEGAL_GENERATION,
  @WireId(23)
  INCONSISTENT_GROUP_PROTOCOL,
  @WireId(28)
  INVALID_COMMIT_OFFSET_SIZE,
  @WireId(24)
  INVALID_GROUP_ID,
  @WireId(128)
  INVALID_REGULAR_EXPRESSION,
  @WireId(26)
  INVALID_SESSION_TIMEOUT,
  @WireId(79)
  MEMBER_ID_REQUIRED,
  @WireId(68)
  NON_EMPTY_GROUP,
  @WireId(16)
  NOT_COORDINATOR,
  @WireId(12)
  OFFSET_METADATA_TOO_LARGE,
  @WireId(27)
  REBALANCE_IN_PROGRESS,
  @WireId(113)
  STALE_MEMBER_EPOCH,
  @WireId(25)
  UNKNOWN_MEMBER_ID,
  @WireId(111)
  UNRELEASED_INSTANCE_ID,
  @WireId(112)
  UNSUPPORTED_ASSIGNOR,

  // Access
  @WireId(31)
  CLUSTER_AUTHORIZATION_FAILED,
  @WireId(92)
  DUPLICATE_RESOURCE,
  @WireId(30)
  GROUP_AUTHORIZATION_FAILED,
  @WireId(91)
  RESOURCE_NOT_FOUND,
  @WireId(58)
  SASL_AUTHENTICATION_FAILED,
  @WireId(54)
  SECURITY_DISABLED,
  @WireId(89)
  THROTTLING_QUOTA_EXCEEDED,
  @WireId(29)
  TOPIC_AUTHORIZATION_FAILED,
  @WireId(53)
  TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
  @WireId(93)
  UNACCEPTABLE_CREDENTIAL,
  @WireId(33)
  UNSUPPORTED_SASL_MECHANISM,

  // Only on the TCP port
  @WireId(70)
  FETCH_SESSION_ID_NOT_FOUND,
  @WireId(106)
  FETCH_SESSION_TOPIC_ID_ERROR,
  @WireId(34)
  ILLEGAL_SASL_STATE,
  @WireId(71)
  INVALID_FETCH_SESSION_EPOCH,
  @WireId(5)
  LEADER_NOT_AVAILABLE,
  @WireId(114)
  MISMATCHED_ENDPOINT_TYPE,
  @WireId(55)
  OPERATION_NOT_ATTEMPTED,
  @WireId(129)
  REBOOTSTRAP_REQUIRED,
  @WireId(115)
  UNSUPPORTED_ENDPOINT_TYPE,

  // Any call
  @WireId(42)
  INVALID_REQUEST,
  @WireId(7)
  REQUEST_TIMED_OUT,
  @WireId(-1)
  UNKNOWN_SERVER_ERROR,
  @WireId(35)
  UNSUPPORTED_VERSION;

  /** The error's number in Kafka's protocol. */
  public short number() {
    return Objects.requireNonNull(Numbers.BY_CODE.get(this));
  }

  /** Whether a retry may succeed, because the cause is temporary, such as a change of leader. */
  public boolean isRetriable() {
    return switch (this) {
      case CONCURRENT_TRANSACTIONS,
          COORDINATOR_LOAD_IN_PROGRESS,
          COORDINATOR_NOT_AVAILABLE,
          FENCED_LEADER_EPOCH,
          NOT_CONTROLLER,
          NOT_COORDINATOR,
          NOT_ENOUGH_REPLICAS,
          NOT_LEADER_OR_FOLLOWER,
          OFFSET_NOT_AVAILABLE,
          REQUEST_TIMED_OUT,
          UNKNOWN_LEADER_EPOCH,
          UNSTABLE_OFFSET_COMMIT ->
          true;
      default -> false;
    };
  }

  /** Read on first use. Kafka's own {@code Errors} loads an exception class for each of them. */
  private static final class Numbers {
    static final Map<ErrorCode, Short> BY_CODE = new EnumMap<>(ErrorCode.class);

    static {
      for (Field field : ErrorCode.class.getFields()) {
        BY_CODE.put(valueOf(field.getName()), (short) field.getAnnotation(WireId.class).value());
      }
    }
  }
}
