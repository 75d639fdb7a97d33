package dev.millrace.security.oidc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Iterables;
import dev.millrace.config.Secret;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.net.ConnectException;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns a provider's failures into messages for the person who is logging in. */
record ProviderErrors(OidcSettings settings) {
  private static final Logger LOG = LoggerFactory.getLogger(ProviderErrors.class);
  private static final int MAX_QUOTED_CHARS = 300;

  /** The provider has sent the browser back without a code. */
  static BrokerException refusal(@Nullable String error, @Nullable String description) {
    String reason =
        (error == null ? "no code" : error) + (description == null ? "" : ": " + description);
    return refused("The identity provider did not let you in (" + oneLine(reason) + ")");
  }

  /**
   * Explains a call's failure. {@code task} completes "The identity provider did not".
   *
   * @param secrets what the call has sent, besides the client secret, that no message may quote
   */
  <T> Future<T> explain(Future<T> call, String task, String... secrets) {
    return call.recover(cause -> Future.failedFuture(errorOf(cause, task, List.of(secrets))));
  }

  /** The library gives an OAuth error only as text, which begins with its code. */
  private BrokerException errorOf(Throwable cause, String task, List<String> secrets) {
    String text = textOf(cause);
    if (text.startsWith("invalid_grant")) {
      return refused("The identity provider's code has expired, or has been used");
    }
    boolean isClientRefused =
        text.startsWith("invalid_client") || text.startsWith("unauthorized_client");
    String message =
        isClientRefused
            ? "The identity provider does not accept this server; an administrator must check auth.oidc.client-id and auth.oidc.client-secret"
            : "The identity provider at %s did not %s: %s"
                .formatted(settings.issuer(), task, oneLine(withoutSecrets(text, secrets)));
    LOG.warn("{}", message);
    return isClientRefused
        ? refused(message)
        : new BrokerException(ErrorCode.REQUEST_TIMED_OUT, message);
  }

  private String textOf(Throwable cause) {
    if (cause instanceof TimeoutException) {
      return "no answer came in " + settings.timeoutMs() + " ms";
    }
    return cause instanceof ConnectException
        ? "this server cannot connect to it"
        : String.valueOf(cause.getMessage());
  }

  /** An error page may repeat the request. */
  private String withoutSecrets(String text, List<String> sent) {
    // After a status, the library appends the whole body.
    String head = text.replaceFirst("(?s):\\s*[<{].*", "");
    for (String secret : Iterables.concat(formsOfClientSecret(), sent)) {
      if (!secret.isEmpty()) {
        String hidden = new Secret(secret).toString();
        head = head.replace(secret, hidden).replace(URLEncoder.encode(secret, UTF_8), hidden);
      }
    }
    return head;
  }

  /** As it is in a Basic header, and plain. */
  private List<String> formsOfClientSecret() {
    Secret secret = settings.clientSecret();
    if (secret == null) {
      return List.of();
    }
    String basic = settings.clientId() + ":" + URLEncoder.encode(secret.reveal(), UTF_8);
    return List.of(Base64.getEncoder().encodeToString(basic.getBytes(UTF_8)), secret.reveal());
  }

  private static String oneLine(String text) {
    String start = text.substring(0, Math.min(text.length(), MAX_QUOTED_CHARS));
    return start.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]+", " ");
  }

  private static BrokerException refused(String message) {
    return new BrokerException(ErrorCode.SASL_AUTHENTICATION_FAILED, message);
  }
}
