package dev.millrace.metadata.access;

import dev.millrace.model.WireId;
import org.jspecify.annotations.Nullable;

/** Selects ACLs. A null matches any value. */
public record AclFilter(
    @Nullable ResourceType type,
    @Nullable String name,
    NameMatch nameMatch,
    @Nullable String principal,
    @Nullable String host,
    @Nullable Operation operation,
    @Nullable Boolean allows) {

  /** How {@code name} is compared. */
  public enum NameMatch {
    /** Equals the ACL's name, whether that is a prefix or not. */
    @WireId(0)
    ANY,
    @WireId(1)
    LITERAL,
    @WireId(2)
    PREFIXED,
    /** Names a resource that the ACL covers. */
    @WireId(3)
    MATCH
  }

  public boolean matches(Acl acl) {
    return matchesName(acl)
        && matches(type, acl.type())
        && matches(principal, acl.principal())
        && matches(host, acl.host())
        && matches(operation, acl.operation())
        && matches(allows, acl.allows());
  }

  private static <T> boolean matches(@Nullable T wanted, T actual) {
    return wanted == null || wanted.equals(actual);
  }

  private boolean matchesName(Acl acl) {
    return switch (nameMatch) {
      case ANY -> matches(name, acl.name());
      case LITERAL -> !acl.prefixed() && matches(name, acl.name());
      case PREFIXED -> acl.prefixed() && matches(name, acl.name());
      case MATCH -> name == null || acl.covers(name);
    };
  }
}
