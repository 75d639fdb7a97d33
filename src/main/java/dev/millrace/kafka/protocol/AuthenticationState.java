package dev.millrace.kafka.protocol;

import dev.millrace.audit.AuditTrail;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One connection's principal and SASL state, and which APIs those allow. */
public final class AuthenticationState {
  /** A SASL login that is under way. */
  public interface SaslExchange {
    /** Returns the server's next token, or fails with the reason for rejecting the login. */
    Future<byte[]> evaluate(byte[] token);
  }

  private final boolean isRequired;
  private final AuditTrail audit;
  private Principal principal;
  private @Nullable BooleanSupplier hasExpired;
  private @Nullable SaslExchange exchange;
  private boolean isHeaderless;
  private @Nullable String closeReason;

  public AuthenticationState(boolean isRequired, String host, AuditTrail audit) {
    this.audit = audit;
    principal = Principal.anonymous(host);
    this.isRequired = isRequired;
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

  public void accept(Principal principal, @Nullable BooleanSupplier hasExpired) {
    this.principal = principal;
    this.hasExpired = hasExpired;
    exchange = null;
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
    boolean isExpired = hasExpired != null && hasExpired.getAsBoolean();
    if ((!isAuthenticated() || isExpired || exchange != null)
        && api != ApiType.API_VERSIONS
        && api != ApiType.SASL_HANDSHAKE
        && api != ApiType.SASL_AUTHENTICATE) {
      audit.refusedWithoutLogin(principal.host(), "Kafka");
      throw new FatalRequestException(
          "it sent "
              + api.protocolName()
              + (isExpired
                  ? " after auth.reauthenticate-ms"
                  : " before it had authenticated by SASL"));
    }
  }
}
