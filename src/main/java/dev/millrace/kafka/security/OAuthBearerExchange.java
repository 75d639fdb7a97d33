package dev.millrace.kafka.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.audit.AuditTrail;
import dev.millrace.kafka.protocol.AuthenticationState;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.security.Authentication;
import io.vertx.core.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One login by SASL OAUTHBEARER (RFC 7628). Extensions are allowed, and mean nothing. */
final class OAuthBearerExchange implements AuthenticationState.SaslExchange {
  static final String MECHANISM = "OAUTHBEARER";

  private static final String METHOD = "token";
  private static final byte[] INVALID_TOKEN = "{\"status\":\"invalid_token\"}".getBytes(UTF_8);

  /** Whom to act as, if that is given, and pairs that each end with the byte 1. */
  private static final Pattern MESSAGE =
      Pattern.compile("[ny],(?:a=([^,\\x01]+))?,(\\x01.*\\x01)\\x01", Pattern.DOTALL);

  private static final Pattern TOKEN = Pattern.compile("\\x01auth=(?i:Bearer) +([^\\x01]+)");

  private final Function<String, Future<Authentication>> authenticate;
  private final Consumer<Authentication> accept;
  private final String host;
  private final AuditTrail audit;
  private @Nullable Throwable refusal;

  /** {@code accept} throws if the connection may not go on as that user. */
  OAuthBearerExchange(
      Function<String, Future<Authentication>> authenticate,
      Consumer<Authentication> accept,
      String host,
      AuditTrail audit) {
    this.authenticate = authenticate;
    this.accept = accept;
    this.host = host;
    this.audit = audit;
  }

  /** A refusal is first a challenge, and the login fails only when the client has answered that. */
  @Override
  public Future<byte[]> evaluate(byte[] message) {
    if (refusal != null) {
      return Future.failedFuture(refusal);
    }
    return logIn(new String(message, UTF_8))
        .map(principal -> new byte[0])
        .recover(
            failure -> {
              if (BrokerException.of(failure).code().isRetriable()) {
                return Future.failedFuture(failure);
              }
              refusal = failure;
              return Future.succeededFuture(INVALID_TOKEN);
            });
  }

  private Future<Principal> logIn(String text) {
    Matcher message = MESSAGE.matcher(text);
    Matcher token = TOKEN.matcher(message.matches() ? message.group(2) : "");
    Future<Authentication> verified =
        token.find()
            ? authenticate.apply(token.group(1).strip())
            : Future.failedFuture(failed("This is not the message that OAUTHBEARER expects"));
    return verified
        .onFailure(failure -> audit.loginFailed(METHOD, null, host, failure))
        .map(authentication -> admit(authentication, message.group(1)));
  }

  private Principal admit(Authentication authentication, @Nullable String actAs) {
    Principal principal = authentication.principal();
    try {
      if (actAs != null && !isSubject(actAs, principal)) {
        throw failed("A user cannot act as another");
      }
      // Fetch cannot apply a filter, so a token that has any reads nothing on this port.
      accept.accept(
          new Authentication(principal.withoutFilteredReads(), authentication.expiresMs()));
    } catch (BrokerException failure) {
      audit.loginFailed(METHOD, principal, failure);
      throw failure;
    }
    audit.loggedIn(METHOD, principal);
    return principal;
  }

  private static boolean isSubject(String escaped, Principal principal) {
    String name = escaped.replace("=2C", ",").replace("=3D", "=");
    return principal.name().equals(name)
        || principal.name().equals(Principal.PROVIDER_PREFIX + name);
  }

  private static BrokerException failed(String message) {
    return new BrokerException(ErrorCode.SASL_AUTHENTICATION_FAILED, message);
  }
}
