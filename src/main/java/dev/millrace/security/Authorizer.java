package dev.millrace.security;

import dev.millrace.audit.AuditEvent;
import dev.millrace.audit.AuditTrail;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.metadata.AccessTable;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/**
 * Authorizes operations by the ACLs in this node's latest metadata: whatever no ACL allows is
 * denied. With {@code auth.required} off, everything is allowed. Each error that it gives is
 * recorded in the audit trail. Thread-safe.
 */
public final class Authorizer {
  /** The user whose password is in the config. It is a super user. */
  public static final String ADMIN = "admin";

  private static final int ALL_OPERATIONS = -1;
  private static final int WRITE_OPERATIONS = Operation.bits(Operation.WRITE, Operation.DESCRIBE);

  private record CachedIndex(Object aclVersionToken, AclIndex acls) {}

  private final MetadataView view;
  private final AuditTrail audit;
  private final boolean isEnabled;
  private final Set<String> superUsers = new HashSet<>();
  private final Set<String> superGroups = new HashSet<>();
  private volatile CachedIndex cachedIndex = new CachedIndex(new Object(), new AclIndex(List.of()));

  public Authorizer(Config config, MetadataView view, AuditTrail audit) {
    this.view = view;
    this.audit = audit;
    isEnabled = config.get(Settings.AUTH_REQUIRED);
    for (String given : config.get(Settings.AUTH_SUPER_USERS)) {
      String principal = Acl.principalOf(given);
      (principal.startsWith(Acl.GROUP_PREFIX) ? superGroups : superUsers)
          .add(principal.substring(principal.indexOf(':') + 1));
    }
    if (config.adminPassword().isPresent()) {
      superUsers.add(ADMIN);
    }
  }

  public AuditTrail audit() {
    return audit;
  }

  /** Whether callers must authenticate, and ACLs count. */
  public boolean isEnabled() {
    return isEnabled;
  }

  public boolean isAllowed(Principal principal, Operation operation, Resource resource) {
    return !isEnabled || (granted(principal, resource) & operation.bit()) != 0;
  }

  /**
   * Throws the resource type's authorization error if the operation is denied. The error is the
   * same whether or not the resource exists.
   */
  public void require(Principal principal, Operation operation, Resource resource) {
    if (!isAllowed(principal, operation, resource)) {
      throw authorizationError(principal, operation, resource);
    }
  }

  /** Records a refusal as this attempt, for a right that allows several kinds of change. */
  public void require(
      Principal principal, Operation operation, Resource resource, AuditEvent attempt) {
    if (!isAllowed(principal, operation, resource)) {
      throw recorded(attempt, denial(principal, operation, resource));
    }
  }

  /** For a topic that is known by its id. */
  public void require(Principal principal, Operation operation, UUID topicId) {
    if (isEnabled && principal.kind() != Principal.Kind.NODE) {
      Resource topic = Resource.topic(view.current().require(topicId).name());
      if (!isAllowed(principal, operation, topic)) {
        // The error names the topic only to a user who may describe it.
        boolean isNamed = isAllowed(principal, Operation.DESCRIBE, topic);
        throw refuse(
            principal, operation, topic, isNamed ? topic : Resource.topic(topicId.toString()));
      }
    }
  }

  /** Throws if the principal has not authenticated, or its user, session or token is gone. */
  public void requireAuthenticated(Principal principal) {
    if (!isAuthenticated(principal)) {
      throw unauthenticated(principal);
    }
  }

  public boolean isAuthenticated(Principal principal) {
    if (!isEnabled || principal.kind() == Principal.Kind.NODE) {
      return true;
    }
    AccessTable access = view.current().access();
    return !principal.isAnonymous()
        && principal.sinceMs() > access.removedAtMs(principal.name())
        && !isRevoked(principal, access)
        && (principal.session() == null || access.login(principal.session()) != null);
  }

  /** The operations that the principal is allowed on the resource, as a bit set. */
  public int authorizedOperations(Principal principal, Resource resource) {
    return resource.type().operations()
        & (isEnabled ? granted(principal, resource) : ALL_OPERATIONS);
  }

  /** Whether the operation is allowed on at least one resource of this type. */
  public boolean isAllowedOnAny(Principal principal, Operation operation, ResourceType type) {
    return isAllowed(principal, operation, new Resource(type, Acl.ANY))
        || acls()
            .namesFor(principal, type)
            .anyMatch(name -> isAllowed(principal, operation, new Resource(type, name)));
  }

  /** The metadata, with only the topics on which the operation is allowed. */
  public Metadata metadata(Principal principal, Operation operation) {
    if (!isEnabled) {
      return view.current();
    }
    return view.current()
        .filteredBy(
            new Metadata.TopicVisibility() {
              @Override
              public boolean isVisible(String topic) {
                return isAllowed(principal, operation, Resource.topic(topic));
              }

              @Override
              public BrokerException refuse(String topic, String askedAs) {
                return Authorizer.this.refuse(
                    principal, operation, Resource.topic(topic), Resource.topic(askedAs));
              }
            });
  }

  /** Records a refusal, and gives its error. */
  public BrokerException authorizationError(
      Principal principal, Operation operation, Resource resource) {
    return refuse(principal, operation, resource, resource);
  }

  /** Records a refusal that has another reason than the ACLs, and returns its error. */
  public BrokerException refusal(
      Principal principal, Operation operation, Resource resource, BrokerException error) {
    return recorded(
        AuditEvent.of(principal, resource.auditAction(operation), resource.auditName()), error);
  }

  private BrokerException refuse(
      Principal principal, Operation operation, Resource resource, Resource askedAs) {
    return refusal(principal, operation, resource, denial(principal, operation, askedAs));
  }

  private BrokerException recorded(AuditEvent attempt, BrokerException error) {
    audit.record(attempt.refused(error.code()));
    return error;
  }

  private BrokerException denial(Principal principal, Operation operation, Resource resource) {
    if (!isAuthenticated(principal)) {
      return unauthenticated(principal);
    }
    String reason =
        principal.scope() != null && isAllowed(principal.unscoped(), operation, resource)
            ? "This token has filters, and gives no right"
            : "User " + principal.name() + " has no right";
    return new BrokerException(
        resource.authorizationError(), reason + " to " + operation + " on " + resource);
  }

  /** Why a principal is not authenticated, given that it is not. */
  public String whyUnauthenticated(Principal principal) {
    if (principal.isAnonymous()) {
      return "This server requires authentication";
    }
    return isRevoked(principal, view.current().access())
        ? "The token was revoked"
        : "The user was removed, or has logged out";
  }

  private BrokerException unauthenticated(Principal principal) {
    return new BrokerException(ErrorCode.SASL_AUTHENTICATION_FAILED, whyUnauthenticated(principal));
  }

  private static boolean isRevoked(Principal principal, AccessTable access) {
    for (String id : principal.tokenIds()) {
      if (access.revocation(id) != null) {
        return true;
      }
    }
    return false;
  }

  private int granted(Principal principal, Resource resource) {
    if (!isAuthenticated(principal)) {
      return 0;
    }
    boolean isSuper =
        principal.kind() == Principal.Kind.NODE
            || superUsers.contains(principal.name())
            || !Collections.disjoint(principal.groups(), superGroups);
    int granted = isSuper ? ALL_OPERATIONS : acls().granted(principal, resource);
    return principal.scope() == null
        ? granted
        : granted & allowedByScope(principal.scope(), resource, granted);
  }

  /**
   * What a token with filters may do. Any further operation could reveal records, or change what
   * others read, without passing a filter.
   */
  private static int allowedByScope(Principal.Scope scope, Resource resource, int granted) {
    return switch (resource.type()) {
      case TOPIC -> {
        if (scope.filters().containsKey(resource.name())) {
          yield WRITE_OPERATIONS | Operation.READ.bit();
        }
        yield (granted & Operation.WRITE.bit()) == 0 ? 0 : WRITE_OPERATIONS;
      }
      case GROUP -> scope.consumerGroups().contains(resource.name()) ? Operation.READ.bit() : 0;
      case CLUSTER, TRANSACTIONAL_ID -> 0;
    };
  }

  private AclIndex acls() {
    AccessTable access = view.current().access();
    CachedIndex cached = cachedIndex;
    if (!cached.aclVersionToken().equals(access.aclVersionToken())) {
      cached = new CachedIndex(access.aclVersionToken(), new AclIndex(access.acls()));
      cachedIndex = cached;
    }
    return cached.acls();
  }
}
