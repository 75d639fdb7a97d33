package dev.millrace.broker.auth;

import dev.millrace.audit.AuditEvent;
import dev.millrace.audit.Outcome;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.AclFilter;
import dev.millrace.model.Principal;
import dev.millrace.security.Resource;
import java.util.List;

/** Describes changes to ACLs for the audit trail. */
final class AclEvents {
  private AclEvents() {}

  static AuditEvent adding(Principal principal, Acl acl) {
    return of(principal, "acl.add", acl);
  }

  static AuditEvent removing(Principal principal, AclFilter filter) {
    return AuditEvent.of(principal, "acl.remove", AuditEvent.CLUSTER)
        .with("type", filter.type())
        .with("name", filter.name())
        .with("principal", filter.principal());
  }

  /** One event for each ACL, since a filter does not tell what it matched. */
  static List<AuditEvent> removed(Principal principal, AclFilter filter, List<Acl> acls) {
    return acls.isEmpty()
        ? List.of(removing(principal, filter).as(Outcome.UNCHANGED))
        : acls.stream().map(acl -> removed(principal, acl)).toList();
  }

  static AuditEvent removed(Principal principal, Acl acl) {
    return of(principal, "acl.remove", acl);
  }

  private static AuditEvent of(Principal principal, String action, Acl acl) {
    return AuditEvent.of(principal, action, new Resource(acl.type(), acl.name()).auditName())
        .with("principal", acl.principal())
        .with("permission", acl.allows() ? "allow" : "deny")
        .with("operation", acl.operation())
        .with("prefixed", acl.prefixed())
        .with("host", acl.host());
  }
}
