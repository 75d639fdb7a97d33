package dev.millrace.broker.auth;

import dev.millrace.audit.AuditEvent;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Loop;
import dev.millrace.config.Secret;
import dev.millrace.metadata.AccessTable;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.AclFilter;
import dev.millrace.metadata.access.Credential;
import dev.millrace.metadata.access.Login;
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
import java.util.stream.Stream;

/**
 * Manages users, sessions and ACLs. Listing needs DESCRIBE on the cluster, and changing needs
 * ALTER.
 */
public final class SecurityAdmin {
  private final Loop loop;
  private final ControllerClient controller;
  private final MetadataView view;
  private final Authorizer authorizer;
  private final PasswordAuthenticator passwords;

  public SecurityAdmin(
      Loop loop,
      ControllerClient controller,
      MetadataView view,
      Authorizer authorizer,
      PasswordAuthenticator passwords) {
    this.loop = loop;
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
    AuditEvent attempt = altering(principal, name);
    return Futures.attempt(
        () -> {
          authorizer.require(principal, Operation.ALTER, Resource.CLUSTER, attempt);
          AccessTable before = view.current().access();
          return authorizer
              .audit()
              .changeEach(
                  attempt,
                  () -> store(change.get()),
                  remains -> userEvents(principal, name, before, remains));
        });
  }

  private static List<AuditEvent> userEvents(
      Principal principal, String name, AccessTable before, boolean remains) {
    if (remains) {
      String action = before.user(name) == null ? "user.create" : "user.alter";
      return List.of(AuditEvent.of(principal, action, "user:" + name));
    }
    return Stream.concat(
            Stream.of(AuditEvent.of(principal, "user.delete", "user:" + name)),
            before.acls().stream()
                .filter(acl -> acl.allowsUser(name))
                .map(acl -> AclEvents.removed(principal, acl)))
        .toList();
  }

  /** Fails with {@code DUPLICATE_RESOURCE} if the name is taken. */
  public Future<Boolean> addUser(Principal principal, String name, Secret password) {
    return setPassword(
        principal,
        name,
        password,
        () -> {
          if (view.current().access().user(name) != null) {
            throw new BrokerException(ErrorCode.DUPLICATE_RESOURCE, "User " + name + " exists");
          }
        });
  }

  /** Fails with {@code RESOURCE_NOT_FOUND} if there is no such user. */
  public Future<Boolean> changePassword(Principal principal, String name, Secret password) {
    return setPassword(principal, name, password, () -> requireUser(name));
  }

  /** Fails with {@code RESOURCE_NOT_FOUND} if there is no such user. */
  public Future<Boolean> removeUser(Principal principal, String name) {
    return changeUser(
        principal,
        name,
        () ->
            new ChangeUser(
                name,
                List.of(),
                requireUser(name).credentials().stream().map(Credential::mechanism).toList()));
  }

  /** The console sessions that have not expired. Throws if the caller may not describe users. */
  public List<Login> sessions(Principal principal) {
    authorizer.require(principal, Operation.DESCRIBE, Resource.CLUSTER);
    return openSessions().toList();
  }

  /** Ends all of one user's console sessions, and completes with whether there were any. */
  public Future<Boolean> endSessions(Principal principal, String name) {
    AuditEvent attempt = AuditEvent.of(principal, "session.end", "user:" + name);
    return Futures.attempt(
        () -> {
          authorizer.require(principal, Operation.ALTER, Resource.CLUSTER, attempt);
          return authorizer
              .audit()
              .change(
                  attempt,
                  () -> controller.catchUp().compose(unused -> logOut(name)),
                  attempt::doneIf);
        });
  }

  private Future<Boolean> logOut(String name) {
    List<Future<Boolean>> ended =
        openSessions()
            .filter(login -> login.user().equals(name))
            .map(login -> controller.call(new ControllerRequest.LogOut(login.digest())))
            .toList();
    return Future.all(ended).map(!ended.isEmpty());
  }

  private Stream<Login> openSessions() {
    return view.current().access().logins().stream()
        .filter(login -> login.expiresMs() > loop.nowMs());
  }

  /** Hashing is slow, so the right is checked before it too. {@code check} sees fresh metadata. */
  private Future<Boolean> setPassword(
      Principal principal, String name, Secret password, Runnable check) {
    return Futures.attempt(
            () -> {
              authorizer.require(
                  principal, Operation.ALTER, Resource.CLUSTER, altering(principal, name));
              return passwords.newCredentials(loop, password);
            })
        .compose(credentials -> controller.catchUp().map(credentials))
        .compose(
            credentials ->
                changeUser(
                    principal,
                    name,
                    () -> {
                      check.run();
                      return new ChangeUser(name, credentials, List.of());
                    }));
  }

  private User requireUser(String name) {
    User user = view.current().access().user(name);
    if (user == null) {
      throw new BrokerException(
          ErrorCode.RESOURCE_NOT_FOUND, "There is no stored user named " + name);
    }
    return user;
  }

  private static AuditEvent altering(Principal principal, String name) {
    return AuditEvent.of(principal, "user.alter", "user:" + name);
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
