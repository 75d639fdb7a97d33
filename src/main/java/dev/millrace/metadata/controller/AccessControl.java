package dev.millrace.metadata.controller;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.metadata.AccessChange;
import dev.millrace.metadata.AccessTable;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Credential;
import dev.millrace.metadata.access.Login;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.metadata.access.Revocation;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.metadata.access.User;
import dev.millrace.metadata.controller.ControllerRequest.AddAcl;
import dev.millrace.metadata.controller.ControllerRequest.ChangeQuota;
import dev.millrace.metadata.controller.ControllerRequest.ChangeUser;
import dev.millrace.metadata.controller.ControllerRequest.LogIn;
import dev.millrace.metadata.controller.ControllerRequest.RemoveAcls;
import dev.millrace.metadata.quota.ClientQuota;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The controller's rules for users, their logins, revoked tokens, ACLs and quotas. */
final class AccessControl {
  static final int MAX_USERS = 10_000;
  static final int MAX_ACLS = 10_000;
  static final int MAX_LOGINS = 10_000;
  static final int MAX_LOGINS_PER_USER = 32;
  static final int MAX_REVOCATIONS = 20_000;
  static final int MAX_REVOCATIONS_PER_HOLDER = 100;

  /** How long a revocation outlasts its token, for nodes whose clocks are behind. */
  static final long REVOCATION_MARGIN_MS = 300_000;

  private static final Pattern PRINCIPAL =
      Pattern.compile(
          "(?:" + Acl.USER_PREFIX + "|" + Acl.GROUP_PREFIX + "(?!\\*$))(.+)", Pattern.DOTALL);

  private AccessControl() {}

  /** Returns whether the user is left with a credential, and so exists. */
  static boolean changeUser(MetadataDelta delta, ChangeUser request, long nowMs) {
    AccessTable access = delta.withStalePartitionStates().access();
    String name = request.name();
    if (!Acl.canName(name) || name.equals(Acl.ANY)) {
      throw new BrokerException(
          ErrorCode.UNACCEPTABLE_CREDENTIAL,
          "A user's name has 1 to "
              + Acl.MAX_NAME_BYTES
              + " bytes and no control characters, and is not *");
    }
    User before = access.user(name);
    if (before == null && name.startsWith(Principal.PROVIDER_PREFIX)) {
      throw new BrokerException(
          ErrorCode.UNACCEPTABLE_CREDENTIAL,
          "Names that begin with " + Principal.PROVIDER_PREFIX + " are an identity provider's");
    }
    if (before == null && name.startsWith(Principal.CERTIFICATE_PREFIX)) {
      throw new BrokerException(
          ErrorCode.UNACCEPTABLE_CREDENTIAL,
          "Names that begin with " + Principal.CERTIFICATE_PREFIX + " are client certificates'");
    }
    Map<ScramType, Credential> credentials = new EnumMap<>(ScramType.class);
    if (before != null) {
      before.credentials().forEach(each -> credentials.put(each.mechanism(), each));
    } else if (access.users().size() >= MAX_USERS && !request.set().isEmpty()) {
      throw new BrokerException(
          ErrorCode.POLICY_VIOLATION, "There can be at most " + MAX_USERS + " users");
    }
    for (ScramType mechanism : request.remove()) {
      if (credentials.remove(mechanism) == null) {
        throw new BrokerException(
            ErrorCode.RESOURCE_NOT_FOUND,
            "User " + name + " has no " + mechanism.saslName() + " credential");
      }
    }
    request.set().forEach(each -> credentials.put(each.mechanism(), each));
    // A user name's timestamps never go back, even if successive controllers' clocks disagree.
    long createdMs =
        before == null ? Math.max(nowMs, access.removedAtMs(name) + 1) : before.createdMs();
    logOut(delta, login -> login.user().equals(name));
    if (credentials.isEmpty()) {
      // Denials stay: without them, a new token of this name would get what is allowed to all.
      access.acls().stream()
          .filter(acl -> acl.allowsUser(name))
          .toList()
          .forEach(acl -> apply(delta, new AccessChange.AclRemoved(acl)));
    }
    apply(
        delta,
        credentials.isEmpty()
            ? new AccessChange.UserRemoved(name, Math.max(nowMs, createdMs))
            : new AccessChange.UserChanged(
                new User(name, createdMs, List.copyOf(credentials.values()))));
    return !credentials.isEmpty();
  }

  /** Returns whether the ACL is new. */
  static boolean addAcl(MetadataDelta delta, AddAcl request) {
    Acl acl = request.acl();
    check(acl);
    Set<Acl> acls = delta.withStalePartitionStates().access().acls();
    if (acls.contains(acl)) {
      return false;
    }
    if (acls.size() >= MAX_ACLS) {
      throw new BrokerException(
          ErrorCode.POLICY_VIOLATION,
          "There can be at most " + MAX_ACLS + " ACLs; a prefix can stand for many");
    }
    apply(delta, new AccessChange.AclAdded(acl));
    return true;
  }

  static List<Acl> removeAcls(MetadataDelta delta, RemoveAcls request) {
    List<Acl> found =
        delta.withStalePartitionStates().access().acls().stream()
            .filter(request.filter()::matches)
            .toList();
    found.forEach(acl -> apply(delta, new AccessChange.AclRemoved(acl)));
    return found;
  }

  static ClientQuota changeQuota(MetadataDelta delta, ChangeQuota request) {
    ClientQuota quota =
        request.change().applyTo(delta.withStalePartitionStates().access().quotas());
    if (!request.dryRun()) {
      apply(delta, new AccessChange.QuotaChanged(quota));
    }
    return quota;
  }

  /** Makes room by ending the logins that have expired, and then the oldest. */
  static Login logIn(MetadataDelta delta, LogIn request, long nowMs) {
    logOut(delta, login -> login.expiresMs() <= nowMs);
    List<Login> all = delta.withStalePartitionStates().access().logins();
    List<Login> own =
        all.stream().filter(each -> each.user().equals(request.login().user())).toList();
    if (own.size() >= MAX_LOGINS_PER_USER) {
      logOut(delta, own.get(0)::equals);
    } else if (all.size() >= MAX_LOGINS) {
      logOut(delta, all.get(0)::equals);
    }
    apply(delta, new AccessChange.LoggedIn(request.login()));
    return request.login();
  }

  /** Ends the matching logins, and returns whether there were any. */
  static boolean logOut(MetadataDelta delta, Predicate<Login> which) {
    List<Login> found =
        delta.withStalePartitionStates().access().logins().stream().filter(which).toList();
    found.forEach(login -> apply(delta, new AccessChange.LoggedOut(login.digest())));
    return !found.isEmpty();
  }

  /**
   * Returns whether that changed anything. None is dropped to make room, since its token would work
   * again. Holders get only half of the room, so that they cannot keep administrators out.
   */
  static boolean revoke(MetadataDelta delta, Revocation revocation, long nowMs) {
    AccessTable access = delta.withStalePartitionStates().access();
    Revocation before = access.revocation(revocation.tokenId());
    if (hasExpired(revocation, nowMs)
        || (before != null && before.expiresMs() >= revocation.expiresMs())) {
      return false;
    }
    String holder = revocation.holder();
    int room = holder.isEmpty() ? MAX_REVOCATIONS : MAX_REVOCATIONS / 2;
    if (before == null && access.revocations().size() >= room) {
      throw new BrokerException(
          ErrorCode.POLICY_VIOLATION,
          room + " revoked tokens have yet to expire; deny the subject by an ACL instead");
    }
    if (!holder.isEmpty()
        && access.revocations().stream().filter(each -> each.holder().equals(holder)).count()
            >= MAX_REVOCATIONS_PER_HOLDER) {
      throw new BrokerException(
          ErrorCode.POLICY_VIOLATION,
          "A user can revoke %d of their own unexpired tokens; an administrator can revoke more"
              .formatted(MAX_REVOCATIONS_PER_HOLDER));
    }
    apply(delta, new AccessChange.TokenRevoked(revocation));
    return true;
  }

  static void dropExpiredRevocations(MetadataDelta delta, long nowMs) {
    delta.withStalePartitionStates().access().revocations().stream()
        .filter(each -> hasExpired(each, nowMs))
        .toList()
        .forEach(each -> apply(delta, new AccessChange.RevocationExpired(each.tokenId())));
  }

  private static boolean hasExpired(Revocation revocation, long nowMs) {
    return revocation.expiresMs() <= nowMs - REVOCATION_MARGIN_MS;
  }

  /** Rejects an ACL that could never match: a deny rule like that would only seem to protect. */
  private static void check(Acl acl) {
    if (acl.name().isEmpty() || acl.name().getBytes(UTF_8).length > Acl.MAX_NAME_BYTES) {
      throw invalid("A resource's name has 1 to " + Acl.MAX_NAME_BYTES + " bytes");
    }
    if (acl.type() == ResourceType.CLUSTER && !acl.name().equals(Acl.CLUSTER_NAME)) {
      throw invalid("The cluster's name in an ACL is " + Acl.CLUSTER_NAME);
    }
    Matcher principal = PRINCIPAL.matcher(acl.principal());
    if (!principal.matches() || !Acl.canName(principal.group(1))) {
      throw invalid(
          "A principal is User:NAME, Group:NAME, or User:* for everyone who has authenticated");
    }
    if (!acl.host().equals(Acl.ANY) && Acl.address(acl.host()) == null) {
      throw invalid("A host is an IP address, or * for any");
    }
  }

  private static void apply(MetadataDelta delta, AccessChange change) {
    delta.apply(new MetadataChange.AccessChanged(change));
  }

  private static BrokerException invalid(String message) {
    return new BrokerException(ErrorCode.INVALID_REQUEST, message);
  }
}
