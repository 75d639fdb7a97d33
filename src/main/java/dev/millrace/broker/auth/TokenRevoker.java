package dev.millrace.broker.auth;

import dev.millrace.audit.AuditEvent;
import dev.millrace.bus.Loop;
import dev.millrace.json.JsonFields;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.Revocation;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Nonces;
import dev.millrace.security.Resource;
import dev.millrace.security.TokenAuthenticator;
import dev.millrace.security.TokenIds;
import io.vertx.core.Future;
import java.util.function.Supplier;

/** Revokes tokens. That needs ALTER on the cluster, except for the one that the caller is using. */
public final class TokenRevoker {
  private static final String ADMINISTRATOR = "";

  private final Loop loop;
  private final ControllerClient controller;
  private final Authorizer authorizer;
  private final TokenAuthenticator tokens;
  private final SessionStore sessions;

  public TokenRevoker(
      Loop loop,
      ControllerClient controller,
      Authorizer authorizer,
      TokenAuthenticator tokens,
      SessionStore sessions) {
    this.loop = loop;
    this.controller = controller;
    this.authorizer = authorizer;
    this.tokens = tokens;
    this.sessions = sessions;
  }

  /**
   * The request has a {@code token}, or else a {@code jti} and when it {@code expires}. Completes
   * with the expiry, once the revocation is durable.
   */
  public Future<Long> revoke(Principal caller, JsonFields request) {
    return Future.succeededFuture()
        .compose(
            unused ->
                request.find("token").isPresent()
                    ? byToken(caller, request.allow("token").require("token").string().strip())
                    : byJti(caller, request.allow("token", "jti", "expires")));
  }

  private Future<Long> byToken(Principal caller, String token) {
    if (Nonces.isOne(token)) {
      return endSession(caller, token);
    }
    String id = TokenIds.ofToken(token);
    AuditEvent attempt = attempt(caller, id);
    boolean isHolder =
        caller.tokenIds().contains(id)
            && authorizer.isAuthenticated(caller)
            && !authorizer.isAllowed(caller, Operation.ALTER, Resource.CLUSTER);
    if (!isHolder) {
      authorizer.require(caller, Operation.ALTER, Resource.CLUSTER, attempt);
    }
    return store(
        attempt,
        () ->
            tokens
                .expiresMs(loop, token)
                .recover(failure -> Future.failedFuture(asBadRequest(failure)))
                .map(ms -> new Revocation(id, isHolder ? caller.name() : ADMINISTRATOR, ms)));
  }

  /** A session's secret serves as a token too. */
  private Future<Long> endSession(Principal caller, String secret) {
    AuditEvent attempt = attempt(caller, TokenIds.ofToken(secret));
    authorizer.require(caller, Operation.ALTER, Resource.CLUSTER, attempt);
    return authorizer
        .audit()
        .change(
            attempt,
            () -> sessions.end(secret).recover(error -> Future.failedFuture(asBadRequest(error))));
  }

  private Future<Long> byJti(Principal caller, JsonFields request) {
    if (request.find("jti").isEmpty()) {
      throw invalid("Give a token, or else its jti and when it expires");
    }
    String jti = request.require("jti").string();
    long expiresMs = request.require("expires").wholeNumber(0, Long.MAX_VALUE);
    var revocation = new Revocation(TokenIds.ofJti(jti), ADMINISTRATOR, expiresMs);
    AuditEvent attempt = attempt(caller, revocation.tokenId());
    authorizer.require(caller, Operation.ALTER, Resource.CLUSTER, attempt);
    return store(
        attempt.with("jti", jti),
        () ->
            expiresMs > loop.nowMs()
                ? Future.succeededFuture(revocation)
                : Future.failedFuture(invalid("expires is past; it is milliseconds since 1970")));
  }

  private Future<Long> store(AuditEvent attempt, Supplier<Future<Revocation>> checked) {
    record Stored(long expiresMs, boolean isNew) {}
    return authorizer
        .audit()
        .change(
            attempt,
            () -> {
              if (!tokens.isEnabled()) {
                throw invalid("This server takes no tokens: it has no auth.jwt.secret or keys");
              }
              return checked
                  .get()
                  .compose(
                      revocation ->
                          controller
                              .call(new ControllerRequest.RevokeToken(revocation))
                              .map(isNew -> new Stored(revocation.expiresMs(), isNew)));
            },
            stored -> attempt.with("expires", stored.expiresMs()).doneIf(stored.isNew()))
        .map(Stored::expiresMs);
  }

  private static AuditEvent attempt(Principal caller, String tokenId) {
    return AuditEvent.of(caller, "token.revoke", "token:" + tokenId);
  }

  /** The fault is in the token that is to be revoked, and not in the caller's login. */
  private static Throwable asBadRequest(Throwable failure) {
    return failure instanceof BrokerException error
            && error.code() == ErrorCode.SASL_AUTHENTICATION_FAILED
        ? invalid(String.valueOf(error.getMessage()))
        : failure;
  }

  private static BrokerException invalid(String message) {
    return new BrokerException(ErrorCode.INVALID_REQUEST, message);
  }
}
