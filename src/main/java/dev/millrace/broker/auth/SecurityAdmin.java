package dev.millrace.broker.auth;

import dev.millrace.audit.AuditEvent;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.AclFilter;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.User;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest;
import dev.millrace.metadata.controller.ControllerRequest.ChangeUser;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.PasswordAuthenticator;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** Manages users and ACLs. Listing needs DESCRIBE on the cluster, and changing needs ALTER. */
public final class SecurityAdmin {
  private final ControllerClient controller;
  private final MetadataView view;
  private final Authorizer authorizer;
  private final PasswordAuthenticator passwords;

  public SecurityAdmin(
      ControllerClient controller,
      MetadataView view,
      Authorizer authorizer,
      PasswordAuthenticator passwords) {
    this.controller = controller;
    this.view = view;
    this.authorizer = authorizer;
    this.passwords = passwords;
  }

  /** In order of name. Throws if the caller may not describe users. */
  public Collection<User> users(Principal principal) {
    authorizer.require(principal, Operation.DESCRIBE, Resource.CLUSTER);
    return view.current().access().users();
  }

  /**
   * Runs {@code change}, which may throw a {@link BrokerException}, only for a caller who may
   * change users.
   */
  public Future<Boolean> changeUser(Principal principal, String name, Supplier<ChangeUser> change) {
    boolean exists = view.current().access().user(name) != null;
    AuditEvent attempt = AuditEvent.of(principal, "user.alter", "user:" + name);
    return Futures.attempt(
        () -> {
          authorizer.require(principal, Operation.ALTER, Resource.CLUSTER, attempt);
          return authorizer
              .audit()
              .change(
                  attempt,
                  () -> store(change.get()),
                  remains ->
                      AuditEvent.of(
                          principal,
                          !remains ? "user.delete" : exists ? "user.alter" : "user.create",
                          attempt.resource()));
        });
  }

  private Future<Boolean> store(ChangeUser request) {
    if (passwords.isConfiguredAdmin(request.name()) && !request.set().isEmpty()) {
      throw new BrokerException(
          ErrorCode.UNACCEPTABLE_CREDENTIAL,
          "The password of " + request.name() + " is set by auth.admin-password");
    }
    return controller.call(request);
  }

  /** Throws if the caller may not describe ACLs. */
  public List<Acl> acls(Principal principal, AclFilter filter) {
    requireAclsEnabled();
    authorizer.require(principal, Operation.DESCRIBE, Resource.CLUSTER);
    return view.current().access().acls().stream().filter(filter::matches).toList();
  }

  public Future<Boolean> addAcl(Principal principal, Acl acl) {
    AuditEvent attempt = AclEvents.adding(principal, acl);
    return changeAcls(
        principal,
        new ControllerRequest.AddAcl(acl),
        attempt,
        isNew -> List.of(attempt.doneIf(isNew)));
  }

  /** Completes with the ACLs that were removed. */
  public Future<List<Acl>> removeAcls(Principal principal, AclFilter filter) {
    return changeAcls(
        principal,
        new ControllerRequest.RemoveAcls(filter),
        AclEvents.removing(principal, filter),
        acls -> AclEvents.removed(principal, filter, acls));
  }

  private <R> Future<R> changeAcls(
      Principal principal,
      ControllerRequest<R> request,
      AuditEvent attempt,
      Function<R, List<AuditEvent>> accepted) {
    return Futures.attempt(
        () -> {
          authorizer.require(principal, Operation.ALTER, Resource.CLUSTER, attempt);
          return authorizer
              .audit()
              .changeEach(
                  attempt,
                  () -> {
                    requireAclsEnabled();
                    return controller.call(request);
                  },
                  accepted);
        });
  }

  /** Rejects ACL requests while authorization is off: a stored ACL would seem to be enforced. */
  private void requireAclsEnabled() {
    if (!authorizer.isEnabled()) {
      throw new BrokerException(ErrorCode.SECURITY_DISABLED, "ACLs need auth.required to be true");
    }
  }
}
