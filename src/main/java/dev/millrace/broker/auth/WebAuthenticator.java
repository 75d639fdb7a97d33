package dev.millrace.broker.auth;

import dev.millrace.audit.AuditEvent;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Loop;
import dev.millrace.config.Secret;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.access.Login;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.security.Authentication;
import dev.millrace.security.Authorizer;
import dev.millrace.security.PasswordAuthenticator;
import dev.millrace.security.TokenAuthenticator;
import io.vertx.core.Future;
import java.util.List;
import java.util.regex.Pattern;

/** Authenticates web clients, by a token or by a session that a password opened. */
public final class WebAuthenticator {
  public static final long SESSION_MS = 12 * 3_600_000L;

  /** Of a fixed length, so that nothing can be appended to it. */
  private static final Pattern SESSION_SECRET = Pattern.compile("[0-9a-f]{48}");

  /** {@code secret} is for the client alone. */
  public record NewSession(Secret secret, Authentication authentication) {}

  private final Loop loop;
  private final ControllerClient controller;
  private final MetadataView view;
  private final Authorizer authorizer;
  private final PasswordAuthenticator passwords;
  private final TokenAuthenticator tokens;

  public WebAuthenticator(
      Loop loop,
      ControllerClient controller,
      MetadataView view,
      Authorizer authorizer,
      PasswordAuthenticator passwords,
      TokenAuthenticator tokens) {
    this.loop = loop;
    this.controller = controller;
    this.view = view;
    this.authorizer = authorizer;
    this.passwords = passwords;
    this.tokens = tokens;
  }

  /** Takes a JSON Web Token or a session's secret, also with the line end of its file. */
  public Future<Authentication> authenticate(String given, String host) {
    String token = given.strip();
    boolean isSession = SESSION_SECRET.matcher(token).matches();
    Future<Authentication> found =
        isSession
            ? Futures.attempt(() -> Future.succeededFuture(authenticateSession(token, host)))
            : tokens.authenticate(loop, token, host);
    return found
        .map(
            authentication -> {
              authorizer.requireAuthenticated(authentication.principal());
              // A session's login was recorded when it was opened.
              if (!isSession) {
                authorizer.audit().loggedIn("token", authentication.principal());
              }
              return authentication;
            })
        .onFailure(
            error ->
                authorizer.audit().loginFailed(isSession ? "session" : "token", null, host, error));
  }

  /** For one request, without a session. */
  public Future<Authentication> byPassword(String name, String password, String host) {
    return passwords
        .authenticate(loop, name, password, host)
        .map(principal -> new Authentication(principal, Long.MAX_VALUE));
  }

  public Future<NewSession> logIn(String name, String password, String host) {

    return passwords
        .authenticate(loop, name, password, host)
        .compose(
            principal -> {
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
  public Future<?> logOut(Principal principal) {
    if (principal.session() == null) {
      return Future.succeededFuture();
    }
    var logOut = new ControllerRequest.LogOut(principal.session());
    return authorizer
        .audit()
        .change(
            AuditEvent.of(principal, "logout", AuditEvent.CLUSTER), () -> controller.call(logOut));
  }

  private Authentication authenticateSession(String secret, String host) {

    for (boolean ofConfiguredUser : List.of(false, true)) {
      Login login =
          view.current().access().login(passwords.sessionDigest(secret, ofConfiguredUser));
      if (login != null
          && login.expiresMs() > loop.nowMs()
          && passwords.isConfiguredAdmin(login.user()) == ofConfiguredUser) {
        Long sinceMs = passwords.sinceMs(login.user());
        if (sinceMs != null) {
          return new Authentication(
              Principal.user(login.user(), host, sinceMs).withSession(login.digest()),
              login.expiresMs());
        }
      }
    }
    throw new BrokerException(
        ErrorCode.SASL_AUTHENTICATION_FAILED, "The session has ended; log in again");
  }
}
