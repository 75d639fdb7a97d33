package dev.millrace.broker.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.audit.AuditEvent;
import dev.millrace.audit.AuditTrail;
import dev.millrace.bus.Loop;
import dev.millrace.config.Secret;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest;
import dev.millrace.model.BrokerException;
import dev.millrace.model.Principal;
import dev.millrace.security.Authentication;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Nonces;
import dev.millrace.security.PasswordAuthenticator;
import dev.millrace.security.TokenAuthenticator;
import io.vertx.core.Future;
import java.util.Base64;

/**
 * Authenticates web clients, by a token or by a session that a password or an identity provider
 * opened.
 */
public final class WebAuthenticator {
  /** {@code secret} is for the client alone. */
  public record NewSession(Secret secret, Authentication authentication) {}

  private final Loop loop;
  private final ControllerClient controller;
  private final SessionStore sessions;
  private final Authorizer authorizer;
  private final PasswordAuthenticator passwords;
  private final TokenAuthenticator tokens;

  public WebAuthenticator(
      Loop loop,
      ControllerClient controller,
      SessionStore sessions,
      Authorizer authorizer,
      PasswordAuthenticator passwords,
      TokenAuthenticator tokens) {
    this.loop = loop;
    this.controller = controller;
    this.sessions = sessions;
    this.authorizer = authorizer;
    this.passwords = passwords;
    this.tokens = tokens;
  }

  /** Takes a JSON Web Token or a session's secret, also with the line end of its file. */
  public Future<Authentication> authenticate(String given, String host) {
    String token = given.strip();
    boolean isSession = Nonces.isOne(token);
    Future<Authentication> found =
        isSession ? sessions.authenticate(token, host) : tokens.authenticate(loop, token, host);
    String method = isSession ? "session" : "token";
    AuditTrail audit = authorizer.audit();
    return found
        .onFailure(error -> audit.loginFailed(method, null, host, error))
        .map(
            authentication -> {
              Principal principal = authentication.principal();
              try {
                authorizer.requireAuthenticated(principal);
              } catch (BrokerException refusal) {
                audit.loginFailed(method, principal, refusal);
                throw refusal;
              }
              // A session's login was recorded when it was opened.
              if (!isSession) {
                audit.loggedIn(method, principal);
              }
              return authentication;
            });
  }

  /** Takes the credentials of HTTP's Basic scheme, for one request and without a session. */
  public Future<Authentication> byBasic(String encoded, String host) {
    String[] login;
    try {
      login = new String(Base64.getDecoder().decode(encoded.strip()), UTF_8).split(":", 2);
    } catch (IllegalArgumentException notBase64) {
      login = new String[0];
    }
    if (login.length < 2) {
      return passwords.refuse(host, "Basic authentication takes USER:PASSWORD in base64");
    }
    return passwords
        .authenticate(loop, login[0], login[1], host)
        .map(principal -> new Authentication(principal, Long.MAX_VALUE));
  }

  public Future<NewSession> logIn(String name, String password, String host) {
    return passwords.authenticate(loop, name, password, host).compose(sessions::openForPassword);
  }

  /** Opens a session for whomever an identity provider turns out to vouch for. */
  public Future<NewSession> logInByProvider(Future<Principal> vouched, String host) {
    return vouched
        .compose(
            user -> {
              authorizer.requireAuthenticated(user);
              return sessions.openForProvider(user);
            })
        .onSuccess(
            opened -> authorizer.audit().loggedIn("oidc", opened.authentication().principal()))
        .onFailure(
            error -> {
              String user = vouched.succeeded() ? vouched.result().name() : null;
              authorizer.audit().loginFailed("oidc", user, host, error);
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
}
