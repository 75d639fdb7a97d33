package dev.millrace.broker;

import dev.millrace.bus.Loop;
import dev.millrace.config.Secret;
import dev.millrace.metadata.ControllerClient;
import dev.millrace.metadata.ControllerRequest;
import dev.millrace.metadata.access.Login;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.security.Grant;
import dev.millrace.security.Passwords;
import io.vertx.core.Future;
import java.util.List;
import java.util.regex.Pattern;

/** Finds out who web clients are, from a token or from a session that a password opened. */
public final class Logins {
  public static final long SESSION_MS = 12 * 3_600_000L;

  /** Of a fixed length, so that nothing can be appended to it. */
  private static final Pattern SESSION_SECRET = Pattern.compile("[0-9a-f]{48}");

  /** {@code secret} is for the client alone. */
  public record Opened(Secret secret, Grant grant) {}

  private final Loop loop;
  private final ControllerClient controller;
  private final Broker.Shared shared;

  Logins(Loop loop, ControllerClient controller, Broker.Shared shared) {
    this.loop = loop;
    this.controller = controller;
    this.shared = shared;
  }

  /** Takes a JSON Web Token, or a session's secret. */
  public Future<Grant> check(String token, String host) {
    Future<Grant> found =
        SESSION_SECRET.matcher(token).matches()
            ? Attempt.of(() -> Future.succeededFuture(session(token, host)))
            : shared.tokens().check(loop, token, host);
    return found.map(
        grant -> {
          shared.authorizer().requireKnown(grant.who());
          return grant;
        });
  }

  public Future<Opened> logIn(String name, String password, String host) {
    Passwords passwords = shared.passwords();
    return passwords
        .check(loop, name, password, host)
        .compose(
            who -> {
              String secret = Passwords.newSessionSecret();
              var login =
                  new Login(
                      passwords.sessionDigest(secret, passwords.isConfigured(name)),
                      name,
                      loop.nowMs() + SESSION_MS);
              return controller
                  .ask(new ControllerRequest.LogIn(login))
                  .map(unused -> new Opened(new Secret(secret), session(secret, host)));
            });
  }

  /** Ends the caller's session on every node, if it is a session that vouches for them. */
  public Future<?> logOut(Principal who) {
    return who.session() == null
        ? Future.succeededFuture()
        : controller.ask(new ControllerRequest.LogOut(who.session()));
  }

  private Grant session(String secret, String host) {
    Passwords passwords = shared.passwords();
    for (boolean ofConfiguredUser : List.of(false, true)) {
      Login login =
          shared.view().current().access().login(passwords.sessionDigest(secret, ofConfiguredUser));
      if (login != null
          && login.expiresMs() > loop.nowMs()
          && passwords.isConfigured(login.user()) == ofConfiguredUser) {
        Long sinceMs = passwords.sinceMs(login.user());
        if (sinceMs != null) {
          return new Grant(
              new Principal(Principal.Kind.USER, login.user(), host, sinceMs, login.digest(), null),
              login.expiresMs());
        }
      }
    }
    throw new Refusal(ErrorCode.SASL_AUTHENTICATION_FAILED, "The session has ended; log in again");
  }
}
