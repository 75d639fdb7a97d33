package dev.millrace.metadata.access;

import org.jspecify.annotations.Nullable;

/** Picks ACLs. A null fits any value. */
public record AclFilter(
    @Nullable ResourceType type,
    @Nullable String name,
    Naming naming,
    @Nullable String principal,
    @Nullable String host,
    @Nullable Operation operation,
    @Nullable Boolean allows) {

  /** How {@code name} is compared. */
  public enum Naming {
    /** It is the ACL's name, whether that is a prefix or not. */
    ANY,
    LITERAL,
    PREFIXED,
    /** It names a resource that the ACL covers. */
    MATCH
  }

  public boolean fits(Acl acl) {
    return fitsName(acl)
        && fits(type, acl.type())
        && fits(principal, acl.principal())
        && fits(host, acl.host())
        && fits(operation, acl.operation())
        && fits(allows, acl.allows());
  }

  private static <T> boolean fits(@Nullable T wanted, T actual) {
    return wanted == null || wanted.equals(actual);
  }

  private boolean fitsName(Acl acl) {
    return switch (naming) {
      case ANY -> fits(name, acl.name());
      case LITERAL -> !acl.prefixed() && fits(name, acl.name());
      case PREFIXED -> acl.prefixed() && fits(name, acl.name());
      case MATCH -> name == null || acl.covers(name);
    };
  }
}
