package dev.millrace.kafka.protocol;

import dev.millrace.audit.AuditTrail;
import dev.millrace.bus.Loop;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.security.Authentication;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** One connection's principal and SASL state, and which APIs those allow. */
public final class AuthenticationState {
  /** A SASL login that is under way. */
  public interface SaslExchange {
    /** Returns the server's next token, or fails with the reason for rejecting the login. */
    Future<byte[]> evaluate(byte[] token);
  }

  /** Kafka's Java client counts a session in nanoseconds, which a longer one could overflow. */
  private static final long MAX_SESSION_MS = 365 * 86_400_000L;

  private static final long NEVER = Long.MAX_VALUE;

  private final boolean isRequired;
  private final AuditTrail audit;
  private final Loop loop;
  private Principal principal;

  /** When the token or certificate runs out, by the wall clock. */
  private long expiresMs = NEVER;

  /** When auth.reauthenticate-ms is up, by the monotonic clock. */
  private long renewByMs = NEVER;

  private long sessionLifetimeMs;

  /** A certificate's user gives way to a SASL login that comes before any other request. */
  private boolean mayChangeUser = true;

  private Runnable onRenewed = () -> {};
  private @Nullable SaslExchange exchange;
  private boolean isHeaderless;
  private @Nullable String closeReason;

  public AuthenticationState(boolean isRequired, String host, AuditTrail audit, Loop loop) {
    this.isRequired = isRequired;
    this.audit = audit;
    this.loop = loop;
    principal = Principal.anonymous(host);
  }

  public Principal principal() {
    return principal;
  }

  public @Nullable SaslExchange exchange() {
    return exchange;
  }

  /** If {@code isHeaderless}, the exchange's tokens come as frames of their own, with no header. */
  public void begin(SaslExchange exchange, boolean isHeaderless) {
    this.exchange = exchange;
    this.isHeaderless = isHeaderless;
  }

  /** For the certificate of a connection that has sent nothing yet. */
  public void acceptCertificate(Authentication authentication) {
    principal = authentication.principal();
    expiresMs = authentication.expiresMs();
  }

  /**
   * Ends the exchange, or throws if it would change the connection's user.
   *
   * @param maxLifetimeMs how soon the client must re-authenticate at the latest, or 0 for no limit
   */
  public void accept(Authentication authentication, long maxLifetimeMs) {
    if (!mayChangeUser && !principal.name().equals(authentication.principal().name())) {
      throw new BrokerException(
          ErrorCode.SASL_AUTHENTICATION_FAILED, "A connection cannot change its user");
    }
    principal = authentication.principal();
    mayChangeUser = false;
    exchange = null;
    expiresMs = authentication.expiresMs();
    renewByMs = maxLifetimeMs == 0 ? NEVER : loop.monotonicMs() + maxLifetimeMs;
    sessionLifetimeMs = maxLifetimeMs;
    if (expiresMs != NEVER) {
      long leftMs = Math.max(1, expiresMs - loop.nowMs());
      sessionLifetimeMs = Math.min(leftMs, maxLifetimeMs == 0 ? MAX_SESSION_MS : maxLifetimeMs);
    }
    onRenewed.run();
  }

  /** How soon after its last login the client must re-authenticate, or 0 for never. */
  public long sessionLifetimeMs() {
    return sessionLifetimeMs;
  }

  /** For the one thing that outlasts a request and holds the principal: the connection's view. */
  public void onRenewed(Runnable listener) {
    onRenewed = listener;
  }

  /** Whether the token or certificate has run out. A login under way has {@code graceMs} more. */
  public boolean hasExpired(long graceMs) {
    return expiresMs != NEVER && loop.nowMs() - (exchange == null ? 0 : graceMs) >= expiresMs;
  }

  /** The connection is closed once the request at hand has been answered. */
  public void closeAfterResponse(String reason) {
    closeReason = reason;
  }

  boolean isAuthenticated() {
    return !isRequired || !principal.isAnonymous();
  }

  public @Nullable String closeReason() {
    return closeReason;
  }

  public @Nullable SaslExchange headerlessExchange() {
    return isHeaderless ? exchange : null;
  }

  /** Throws if the connection may not use this API in its present state. */
  public void requireAllowed(ApiType api) {
    if (closeReason != null) {
      throw new FatalRequestException(closeReason);
    }
    if (api == ApiType.API_VERSIONS
        || api == ApiType.SASL_HANDSHAKE
        || api == ApiType.SASL_AUTHENTICATE) {
      return;
    }
    String problem = problem();
    if (problem != null) {
      audit.refusedWithoutLogin(principal.host(), "Kafka");
      throw new FatalRequestException("it sent " + api.protocolName() + problem);
    }
    mayChangeUser = principal.isAnonymous();
  }

  private @Nullable String problem() {
    if (!isAuthenticated() || exchange != null) {
      return " before it had authenticated by SASL";
    }
    if (hasExpired(0)) {
      return " after its token or certificate had expired";
    }
    return renewByMs != NEVER && loop.monotonicMs() > renewByMs
        ? " after auth.reauthenticate-ms"
        : null;
  }
}
