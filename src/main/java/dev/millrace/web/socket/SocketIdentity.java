package dev.millrace.web.socket;

import dev.millrace.config.Secret;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.security.Authentication;
import dev.millrace.security.Authorizer;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import io.vertx.core.Future;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The principal that one socket is authenticated as, and its expiry. A socket that stays anonymous
 * for too long is closed.
 */
final class SocketIdentity {
  interface Listener {
    /** The socket is anonymous again: its token has expired, or its user or session is gone. */
    void onRevoked(BrokerException cause);

    void onLoginTimeout();
  }

  private final WebBackend backend;
  private final Authorizer authorizer;
  private final String host;
  private final Listener listener;
  private Principal principal;
  private @Nullable String subject;
  private OptionalLong timer = OptionalLong.empty();
  private boolean isAuthenticating;
  private boolean isClosed;

  SocketIdentity(
      WebBackend backend, Authentication authentication, String host, Listener listener) {
    this.backend = backend;
    this.host = host;
    principal = Principal.anonymous(host);
    this.listener = listener;
    authorizer = backend.broker().authorizer();
    if (authorizer.isEnabled()) {
      apply(authentication);
    }
  }

  Principal principal() {
    return principal;
  }

  /**
   * True during authentication too, since a client need not wait for the response before it sends
   * more.
   */
  boolean maySendLargeMessages() {
    return !authorizer.isEnabled() || !principal.isAnonymous() || isAuthenticating;
  }

  void requireAuthenticated() {
    if (authorizer.isEnabled() && principal.isAnonymous()) {
      authorizer.audit().refusedWithoutLogin(host, "WebSocket");
      throw WebError.unauthorized("This server needs a token; send it with the op auth");
    }
    if (!principal.isAnonymous()) {
      subject = principal.name();
    }
  }

  /** A rejected token changes nothing. Completes with the expiry, or null if there is none. */
  Future<@Nullable Long> authenticate(Secret token) {
    if (!authorizer.isEnabled()) {
      return Future.succeededFuture();
    }
    isAuthenticating = true;
    return backend
        .broker()
        .webAuthenticator()
        .authenticate(token.reveal(), host)
        .andThen(unused -> isAuthenticating = false)
        .map(
            authentication -> {
              requireSameSubject(authentication.principal());
              apply(authentication);
              return authentication.expiresMs();
            });
  }

  /** Call after a metadata change. */
  void revalidate() {
    if (!principal.isAnonymous() && !authorizer.isAuthenticated(principal)) {
      revoke(authorizer.whyUnauthenticated(principal));
    }
  }

  void close() {
    isClosed = true;
    timer.ifPresent(backend.loop()::cancel);
  }

  private void requireSameSubject(Principal next) {
    if (subject != null && !subject.equals(next.name())) {
      var refusal =
          new BrokerException(
              ErrorCode.SASL_AUTHENTICATION_FAILED,
              "The token has another subject than this socket's first");
      authorizer.audit().loginFailed("token", next, refusal);
      throw refusal;
    }
  }

  private void apply(Authentication authentication) {
    principal = authentication.principal();
    if (principal.isAnonymous()) {
      setTimer(backend.limits().loginTimeoutMs(), listener::onLoginTimeout);
    } else {
      // A browser shows its certificate unasked. Until that is used, a page's token may replace it.
      if (principal.session() != null || !principal.tokenIds().isEmpty()) {
        subject = principal.name();
      }
      setTimer(
          authentication.expiresMs() - backend.loop().nowMs(),
          () -> revoke("The token has expired"));
    }
  }

  private void revoke(String cause) {
    apply(Authentication.none(host));
    listener.onRevoked(WebError.unauthorized(cause));
  }

  private void setTimer(long delayMs, Runnable task) {
    timer.ifPresent(backend.loop()::cancel);
    if (!isClosed) {
      timer = OptionalLong.of(backend.loop().after(Math.max(1, delayMs), task));
    }
  }
}
