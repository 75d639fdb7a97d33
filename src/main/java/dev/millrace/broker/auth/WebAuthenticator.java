package dev.millrace.broker.auth;

import dev.millrace.broker.Broker;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Loop;
import dev.millrace.config.Secret;
import dev.millrace.metadata.access.Login;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.security.Authentication;
import dev.millrace.security.PasswordAuthenticator;
import io.vertx.core.Future;
import java.util.List;
import java.util.regex.Pattern;

/** Authenticates web clients, by a token or by a session that a password opened. */
public final class WebAuthenticator {
  public static final long SESSION_MS = 12 * 3_600_000L;

  /** Of a fixed length, so that nothing can be appended to it. */
  private static final Pattern SESSION_SECRET = Pattern.compile("[0-9a-f]{48}");

  /** {@code secret} is for the client alone. */
  public record NewSession(Secret secret, Authentication grant) {}

  private final Loop loop;
  private final ControllerClient controller;
  private final Broker.NodeServices shared;

  public WebAuthenticator(Loop loop, ControllerClient controller, Broker.NodeServices shared) {
    this.loop = loop;
    this.controller = controller;
    this.shared = shared;
  }

  /** Takes a JSON Web Token, or a session's secret. */
  public Future<Authentication> authenticate(String token, String host) {
    Future<Authentication> found =
        SESSION_SECRET.matcher(token).matches()
            ? Futures.attempt(() -> Future.succeededFuture(authenticateSession(token, host)))
            : shared.tokens().authenticate(loop, token, host);
    return found.map(
        grant -> {
          shared.authorizer().requireAuthenticated(grant.principal());
          return grant;
        });
  }

  public Future<NewSession> logIn(String name, String password, String host) {
    PasswordAuthenticator passwords = shared.passwords();
    return passwords
        .authenticate(loop, name, password, host)
        .compose(
            who -> {
              String secret = PasswordAuthenticator.newSessionSecret();
              var login =
                  new Login(
                      passwords.sessionDigest(secret, passwords.isConfiguredAdmin(name)),
                      name,
                      loop.nowMs() + SESSION_MS);
              return controller
                  .call(new ControllerRequest.LogIn(login))
                  .map(
                      unused ->
                          new NewSession(new Secret(secret), authenticateSession(secret, host)));
            });
  }

  /** Ends the caller's session on every node, if a session authenticated the caller. */
  public Future<?> logOut(Principal who) {
    return who.session() == null
        ? Future.succeededFuture()
        : controller.call(new ControllerRequest.LogOut(who.session()));
  }

  private Authentication authenticateSession(String secret, String host) {
    PasswordAuthenticator passwords = shared.passwords();
    for (boolean ofConfiguredUser : List.of(false, true)) {
      Login login =
          shared.view().current().access().login(passwords.sessionDigest(secret, ofConfiguredUser));
      if (login != null
          && login.expiresMs() > loop.nowMs()
          && passwords.isConfiguredAdmin(login.user()) == ofConfiguredUser) {
        Long sinceMs = passwords.sinceMs(login.user());
        if (sinceMs != null) {
          return new Authentication(
              new Principal(Principal.Kind.USER, login.user(), host, sinceMs, login.digest(), null),
              login.expiresMs());
        }
      }
    }
    throw new BrokerException(
        ErrorCode.SASL_AUTHENTICATION_FAILED, "The session has ended; log in again");
  }
}
