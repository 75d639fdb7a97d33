package dev.millrace.kafka.security;

import static java.util.Objects.requireNonNull;

import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.AclFilter;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.jspecify.annotations.Nullable;

/** An ACL, or a filter for ACLs, in the codes that all three of Kafka's ACL APIs use. */
record AclFields(
    byte type,
    @Nullable String name,
    byte pattern,
    @Nullable String principal,
    @Nullable String host,
    byte operation,
    byte permission) {
  /** The same code for types, operations and permissions. */
  private static final byte ANY = 1;

  static byte patternOf(Acl acl) {
    return (acl.prefixed() ? PatternType.PREFIXED : PatternType.LITERAL).code();
  }

  static byte permissionOf(Acl acl) {
    return (acl.allows() ? AclPermissionType.ALLOW : AclPermissionType.DENY).code();
  }

  Acl toAcl() {
    if (!PatternType.fromCode(pattern).isSpecific()) {
      throw invalid("An ACL's pattern is LITERAL or PREFIXED");
    }
    return new Acl(
        resourceType(),
        requireNonNull(name),
        pattern == PatternType.PREFIXED.code(),
        requireNonNull(principal),
        requireNonNull(host),
        aclOperation(),
        allows());
  }

  AclFilter toFilter() {
    AclFilter.NameMatch nameMatch =
        switch (PatternType.fromCode(pattern)) {
          case ANY -> AclFilter.NameMatch.ANY;
          case LITERAL -> AclFilter.NameMatch.LITERAL;
          case PREFIXED -> AclFilter.NameMatch.PREFIXED;
          case MATCH -> AclFilter.NameMatch.MATCH;
          case UNKNOWN -> throw invalid("There is no pattern type " + pattern);
        };
    return new AclFilter(
        type == ANY ? null : resourceType(),
        name,
        nameMatch,
        principal,
        host,
        operation == ANY ? null : aclOperation(),
        permission == ANY ? null : allows());
  }

  private ResourceType resourceType() {
    return ResourceType.withCode(type)
        .orElseThrow(
            () -> invalid("ACLs are for topics, groups, transactional ids and the cluster"));
  }

  private Operation aclOperation() {
    return Operation.withCode(operation)
        .orElseThrow(
            () ->
                invalid(
                    "An ACL cannot be about the operation " + AclOperation.fromCode(operation)));
  }

  private boolean allows() {
    if (permission != AclPermissionType.ALLOW.code()
        && permission != AclPermissionType.DENY.code()) {
      throw invalid("An ACL's permission is ALLOW or DENY");
    }
    return permission == AclPermissionType.ALLOW.code();
  }

  private static BrokerException invalid(String message) {
    return new BrokerException(ErrorCode.INVALID_REQUEST, message);
  }
}
