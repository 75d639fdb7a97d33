package dev.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bus.Loop;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The server's side of one SCRAM login: two messages from the client, and a response to each. */
public final class ScramExchange {
  private static final Pattern CLIENT_FIRST =
      Pattern.compile("([ny],(?:a=([^,]*))?,)(n=([^,]+),r=([!-+\\--~]+)(?:,.*)?)");
  private static final Pattern CLIENT_FINAL =
      Pattern.compile("(c=([^,]*),r=([^,]*)(?:,.*)?),p=([A-Za-z0-9+/]{43}=|[A-Za-z0-9+/]{86}==)");
  private static final int MAX_MESSAGE_LENGTH = 4096;

  /** {@code principal} is set once the client's proof has been verified. */
  public record Reply(String message, @Nullable Principal principal) {}

  private record Challenge(
      PasswordAuthenticator.Account account,
      String header,
      String nonce,
      String authMessagePrefix) {}

  private final PasswordAuthenticator passwords;
  private final Loop loop;
  private final ScramType type;
  private final String host;
  private @Nullable Challenge challenge;

  ScramExchange(PasswordAuthenticator passwords, Loop loop, ScramType type, String host) {
    this.passwords = passwords;
    this.loop = loop;
    this.type = type;
    this.host = host;
  }

  public Future<Reply> respond(String message) {
    Challenge pending = challenge;
    Matcher parts = (pending == null ? CLIENT_FIRST : CLIENT_FINAL).matcher(message);
    if (message.length() > MAX_MESSAGE_LENGTH || !parts.matches()) {
      return passwords.refuse(host, "This is not the message that " + type.saslName() + " expects");
    }
    return pending == null ? challenge(parts) : verifyFinal(pending, parts);
  }

  private Future<Reply> challenge(Matcher clientFirst) {
    String authorizationId = clientFirst.group(2);
    if (authorizationId != null
        && !authorizationId.isEmpty()
        && !authorizationId.equals(clientFirst.group(4))) {
      return passwords.refuse(host, "A user cannot act as another");
    }
    String nonce = clientFirst.group(5) + Nonces.next();
    return passwords
        .findAccount(loop, clientFirst.group(4).replace("=2C", ",").replace("=3D", "="), type)
        .map(
            account -> {
              String reply =
                  "r="
                      + nonce
                      + ",s="
                      + account.credential().salt()
                      + ",i="
                      + account.credential().iterations();
              challenge =
                  new Challenge(
                      account, clientFirst.group(1), nonce, clientFirst.group(3) + "," + reply);
              return new Reply(reply, null);
            });
  }

  private Future<Reply> verifyFinal(Challenge pending, Matcher clientFinal) {
    // librdkafka before 2.6.1 puts its own nonce in front once more.
    if (!clientFinal.group(3).endsWith(pending.nonce())
        || !clientFinal.group(2).equals(Scram.encode(pending.header().getBytes(UTF_8)))) {
      return passwords.refuse(host, "This message belongs to another login");
    }
    String authMessage = pending.authMessagePrefix() + "," + clientFinal.group(1);
    byte[] proof = Scram.decode(clientFinal.group(4));
    return passwords
        .verify(
            loop,
            pending.account(),
            host,
            credential -> Scram.verifyProof(credential, authMessage, proof))
        .map(
            principal ->
                new Reply(
                    "v=" + Scram.serverSignature(pending.account().credential(), authMessage),
                    principal));
  }
}
