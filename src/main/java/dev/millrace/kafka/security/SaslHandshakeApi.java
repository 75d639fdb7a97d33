package dev.millrace.kafka.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.NodeServices;
import dev.millrace.bus.Loop;
import dev.millrace.config.Settings;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.AuthenticationState;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.security.Authentication;
import dev.millrace.security.Authorizer;
import dev.millrace.security.PasswordAuthenticator;
import dev.millrace.security.ScramExchange;
import dev.millrace.security.TokenAuthenticator;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;

/**
 * SaslHandshake, which starts a SCRAM, PLAIN or OAUTHBEARER exchange, for a connection's first
 * login or for re-authentication.
 */
final class SaslHandshakeApi implements ApiTable.Handler<SaslHandshakeRequestData> {
  private static final String PLAIN = "PLAIN";

  private final Loop loop;
  private final PasswordAuthenticator passwords;
  private final TokenAuthenticator tokens;
  private final Authorizer authorizer;
  private final long lifetimeMs;

  SaslHandshakeApi(Loop loop, NodeServices shared) {
    this.loop = loop;
    passwords = shared.passwords();
    tokens = shared.tokens();
    authorizer = shared.authorizer();
    lifetimeMs = shared.config().get(Settings.AUTH_REAUTHENTICATE_MS);
  }

  @Override
  public Future<SaslHandshakeResponseData> handle(
      RequestContext context, SaslHandshakeRequestData request) {
    ClientSession client = context.client();
    Map<String, Supplier<AuthenticationState.SaslExchange>> offered = new LinkedHashMap<>();
    for (ScramType type : ScramType.values()) {
      offered.put(type.saslName(), () -> scram(client, type));
    }
    if (client.isEncrypted()) {
      offered.put(PLAIN, () -> token -> plain(client, token));
    }
    if (tokens.isEnabled()) {
      offered.put(OAuthBearerExchange.MECHANISM, () -> bearer(client));
    }
    var response = new SaslHandshakeResponseData().setMechanisms(List.copyOf(offered.keySet()));
    Supplier<AuthenticationState.SaslExchange> chosen = offered.get(request.mechanism());
    if (client.authentication().exchange() != null) {
      client.authentication().closeAfterResponse("it began a login in the middle of another");
      response.setErrorCode(ErrorCode.ILLEGAL_SASL_STATE.number());
    } else if (chosen == null) {
      client
          .authentication()
          .closeAfterResponse(
              request.mechanism().equals(PLAIN)
                  ? "PLAIN needs TLS"
                  : "it asked for a SASL mechanism that is not served");
      response.setErrorCode(ErrorCode.UNSUPPORTED_SASL_MECHANISM.number());
    } else {
      client.authentication().begin(chosen.get(), context.version() == 0);
    }
    return Future.succeededFuture(response);
  }

  private AuthenticationState.SaslExchange scram(ClientSession client, ScramType type) {
    ScramExchange exchange = passwords.scram(loop, type, client.host());
    return token ->
        exchange
            .respond(new String(token, UTF_8))
            .map(
                reply -> {
                  if (reply.principal() != null) {
                    accept(client, reply.principal());
                  }
                  return reply.message().getBytes(UTF_8);
                });
  }

  private AuthenticationState.SaslExchange bearer(ClientSession client) {
    return new OAuthBearerExchange(
        token -> tokens.authenticate(loop, token, client.host()),
        authentication -> accept(client, authentication),
        client.host(),
        authorizer.audit());
  }

  /** RFC 4616: whom to act as, the user and the password, with a zero byte between them. */
  private Future<byte[]> plain(ClientSession client, byte[] token) {
    String[] fields = new String(token, UTF_8).split("\0", 4);
    if (fields.length != 3) {
      return passwords.refuse(client.host(), "This is not the message that PLAIN expects");
    }
    if (!fields[0].isEmpty() && !fields[0].equals(fields[1])) {
      return passwords.refuse(client.host(), "A user cannot act as another");
    }
    return passwords
        .authenticate(loop, fields[1], fields[2], client.host())
        .map(
            principal -> {
              accept(client, principal);
              return new byte[0];
            });
  }

  private void accept(ClientSession client, Principal principal) {
    try {
      accept(client, new Authentication(principal, Long.MAX_VALUE));
    } catch (BrokerException refusal) {
      authorizer.audit().loginFailed("password", principal, refusal);
      throw refusal;
    }
  }

  private void accept(ClientSession client, Authentication authentication) {
    authorizer.requireAuthenticated(authentication.principal());
    client.authentication().accept(authentication, lifetimeMs);
  }
}
