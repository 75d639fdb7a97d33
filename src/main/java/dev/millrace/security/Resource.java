package dev.millrace.security;

import dev.millrace.audit.AuditEvent;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.model.ErrorCode;
import java.util.Locale;

/** The target of an operation, as in an ACL. It need not exist. */
public record Resource(ResourceType type, String name) {
  public static final Resource CLUSTER = new Resource(ResourceType.CLUSTER, Acl.CLUSTER_NAME);

  public static Resource topic(String name) {
    return new Resource(ResourceType.TOPIC, name);
  }

  public static Resource group(String name) {
    return new Resource(ResourceType.GROUP, name);
  }

  public static Resource transactionalId(String name) {
    return new Resource(ResourceType.TRANSACTIONAL_ID, name);
  }

  /** As the audit trail names it, such as {@code topic:orders}. */
  public String auditName() {
    return type == ResourceType.CLUSTER ? AuditEvent.CLUSTER : auditWord(type) + ":" + name;
  }

  /** The audit trail's action for an operation on it, such as {@code topic.alter-configs}. */
  String auditAction(Operation operation) {
    return auditWord(type) + "." + auditWord(operation);
  }

  private static String auditWord(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  ErrorCode authorizationError() {
    return switch (type) {
      case TOPIC -> ErrorCode.TOPIC_AUTHORIZATION_FAILED;
      case GROUP -> ErrorCode.GROUP_AUTHORIZATION_FAILED;
      case CLUSTER -> ErrorCode.CLUSTER_AUTHORIZATION_FAILED;
      case TRANSACTIONAL_ID -> ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
    };
  }

  @Override
  public String toString() {
    return switch (type) {
      case TOPIC -> "topic " + name;
      case GROUP -> "group " + name;
      case CLUSTER -> "the cluster";
      case TRANSACTIONAL_ID -> "transactional id " + name;
    };
  }
}
