package dev.millrace.kafka.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.Broker;
import dev.millrace.bus.Loop;
import dev.millrace.config.Settings;
import dev.millrace.kafka.net.BadFrame;
import dev.millrace.kafka.net.Call;
import dev.millrace.kafka.net.Client;
import dev.millrace.kafka.net.Identity;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Passwords;
import dev.millrace.security.ScramExchange;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.Errors;

/**
 * SaslHandshake and SaslAuthenticate, for a first login and for a later one on the same connection.
 */
final class SaslApis {
  private static final String PLAIN = "PLAIN";

  private final Loop loop;
  private final Passwords passwords;
  private final Authorizer authorizer;
  private final long lifetimeMs;

  SaslApis(Loop loop, Broker.Shared shared) {
    this.loop = loop;
    passwords = shared.passwords();
    authorizer = shared.authorizer();
    lifetimeMs = shared.config().get(Settings.AUTH_REAUTHENTICATE_MS);
  }

  Future<SaslHandshakeResponseData> handshake(Call call, SaslHandshakeRequestData request) {
    Client client = call.client();
    Map<String, Supplier<Identity.Conversation>> offered = new LinkedHashMap<>();
    for (ScramType type : ScramType.values()) {
      offered.put(type.saslName(), () -> scram(client, type));
    }
    if (client.isEncrypted()) {
      offered.put(PLAIN, () -> token -> plain(client, token));
    }
    var response = new SaslHandshakeResponseData().setMechanisms(List.copyOf(offered.keySet()));
    Supplier<Identity.Conversation> chosen = offered.get(request.mechanism());
    if (client.identity().conversation() != null) {
      client.identity().dismiss("it began a login in the middle of another");
      response.setErrorCode(Errors.ILLEGAL_SASL_STATE.code());
    } else if (chosen == null) {
      client
          .identity()
          .dismiss(
              request.mechanism().equals(PLAIN)
                  ? "PLAIN needs TLS"
                  : "it asked for a SASL mechanism that is not served");
      response.setErrorCode(Errors.UNSUPPORTED_SASL_MECHANISM.code());
    } else {
      client.identity().begin(chosen.get(), call.version() == 0);
    }
    return Future.succeededFuture(response);
  }

  Future<SaslAuthenticateResponseData> authenticate(
      Call call, SaslAuthenticateRequestData request) {
    Identity identity = call.client().identity();
    Identity.Conversation conversation = identity.conversation();
    var response = new SaslAuthenticateResponseData().setErrorMessage(null);
    if (conversation == null) {
      return Future.succeededFuture(
          response
              .setErrorCode(Errors.ILLEGAL_SASL_STATE.code())
              .setErrorMessage("SaslHandshake comes first"));
    }
    return conversation
        .answer(request.authBytes())
        .map(
            reply ->
                response
                    .setAuthBytes(reply)
                    .setSessionLifetimeMs(identity.conversation() == null ? lifetimeMs : 0))
        .recover(
            failure -> {
              Refusal why = Refusal.of(failure);
              if (why.code().passes()) {
                // Clients give up on a failed login, and try again after a closed connection.
                return Future.failedFuture(new BadFrame("too many logins are under way"));
              }
              identity.dismiss("its login failed");
              return Future.succeededFuture(
                  response
                      .setErrorCode(Errors.SASL_AUTHENTICATION_FAILED.code())
                      .setErrorMessage(why.getMessage()));
            });
  }

  private Identity.Conversation scram(Client client, ScramType type) {
    ScramExchange exchange = passwords.scram(loop, type, client.host());
    return token ->
        exchange
            .answer(new String(token, UTF_8))
            .map(
                reply -> {
                  if (reply.who() != null) {
                    accept(client, reply.who());
                  }
                  return reply.message().getBytes(UTF_8);
                });
  }

  /** RFC 4616: whom to act as, the user and the password, with a zero byte between them. */
  private Future<byte[]> plain(Client client, byte[] token) {
    String[] fields = new String(token, UTF_8).split("\0", 4);
    if (fields.length != 3) {
      return Future.failedFuture(failed("This is not the message that PLAIN expects"));
    }
    if (!fields[0].isEmpty() && !fields[0].equals(fields[1])) {
      return Future.failedFuture(failed("A user cannot act as another"));
    }
    return passwords
        .check(loop, fields[1], fields[2], client.host())
        .map(
            who -> {
              accept(client, who);
              return new byte[0];
            });
  }

  private void accept(Client client, Principal who) {
    authorizer.requireKnown(who);
    if (!client.principal().isAnonymous() && !client.principal().name().equals(who.name())) {
      throw failed("A connection cannot change its user");
    }
    long expiresMs = loop.steadyMs() + lifetimeMs;
    client.identity().accept(who, lifetimeMs == 0 ? null : () -> loop.steadyMs() > expiresMs);
  }

  private static Refusal failed(String why) {
    return new Refusal(ErrorCode.SASL_AUTHENTICATION_FAILED, why);
  }
}
