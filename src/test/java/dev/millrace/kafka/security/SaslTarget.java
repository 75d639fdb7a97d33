package dev.millrace.kafka.security;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.millrace.broker.NodeServices;
import dev.millrace.bus.Loop;
import dev.millrace.config.Config;
import dev.millrace.fuzz.Choices;
import dev.millrace.fuzz.Target;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.Socketless;
import dev.millrace.log.ManualWorkers;
import dev.millrace.metadata.store.JournalTarget;
import dev.millrace.security.Scram;
import java.lang.reflect.Proxy;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.security.scram.internals.ScramFormatter;
import org.apache.kafka.common.security.scram.internals.ScramMechanism;

/**
 * A login's messages, with a bar between them. In SCRAM's second, {@code $N} stands for the nonce
 * and a final {@code $P} for the right proof. Nobody gets in without the password or that proof.
 */
public final class SaslTarget implements Target {
  private static final String PASSWORD = "correct horse";
  private static final String[] MECHANISMS = {"SCRAM-SHA-256", "SCRAM-SHA-512", "PLAIN"};

  private final ManualWorkers workers = new ManualWorkers(1);
  private final Map<String, byte[]> saltedPasswords = new HashMap<>();
  private final SaslHandshakeApi handshake;
  private final SaslAuthenticateApi authenticate = new SaslAuthenticateApi();
  private long nowMs;

  public SaslTarget() {
    var config = Config.of(Map.of("auth.required", "true", "auth.admin-password", PASSWORD));
    handshake =
        new SaslHandshakeApi(loop(), new NodeServices(config, JournalTarget.oneNode(), null));
  }

  @Override
  public List<byte[]> seeds() {
    return Stream.of(
            "0n,,n=admin,r=abc|c=biws,r=$N,p=$P",
            "1y,a=admin,n=admin,r=abc,x=1|c=eSxhPWFkbWluLA==,r=abc$N,x=2,p=$P",
            "2\0admin\0" + PASSWORD)
        .map(text -> text.getBytes(ISO_8859_1))
        .toList();
  }

  @Override
  public void run(Choices input) {
    nowMs += 3_600_000; // Earlier failures are forgiven.
    String mechanism = input.oneOf(MECHANISMS);
    String[] messages = new String(input.rest(), UTF_8).split("\\|", 2);
    var context = new RequestContext(Socketless.client(true), (short) 1, "");
    handshake.handle(context, new SaslHandshakeRequestData().setMechanism(mechanism));
    String challenge = say(context, messages[0]);
    boolean knowsPassword = false;
    if (mechanism.equals("PLAIN")) {
      knowsPassword = messages[0].matches("(admin)?\0admin\0" + PASSWORD);
      assertEquals(knowsPassword, context.client().isAuthenticated());
    } else if (challenge != null && messages.length == 2) {
      assertFalse(context.client().isAuthenticated());
      String[] fields = challenge.split(",", -1);
      String last = messages[1].replace("$N", fields[0].substring(2));
      knowsPassword = last.endsWith(",p=$P") && messages[0].contains(",n=admin,");
      if (knowsPassword) {
        last = last.substring(0, last.length() - ",p=$P".length());
        String said = messages[0].split(",", 3)[2] + "," + challenge + "," + last;
        last += ",p=" + proof(mechanism, fields[1].substring(2), said);
      }
      say(context, last);
    }
    if (context.client().isAuthenticated()) {
      assertTrue(knowsPassword);
      assertEquals("admin", context.principal().name());
    }
  }

  /** Returns the server's token, or null if the login is rejected. */
  private String say(RequestContext context, String message) {
    var request = new SaslAuthenticateRequestData().setAuthBytes(message.getBytes(UTF_8));
    SaslAuthenticateResponseData response =
        workers.finish(authenticate.handle(context, request)).result();
    workers.drain();
    if (response.errorCode() == Errors.NONE.code()) {
      return new String(response.authBytes(), UTF_8);
    }
    assertEquals(Errors.SASL_AUTHENTICATION_FAILED.code(), response.errorCode());
    assertFalse(response.errorMessage().contains("The broker failed"));
    assertFalse(response.errorMessage().contains(PASSWORD));
    return null;
  }

  private String proof(String mechanism, String salt, String conversation) {
    try {
      var kafkas = new ScramFormatter(ScramMechanism.forMechanismName(mechanism));
      if (!saltedPasswords.containsKey(salt)) {
        saltedPasswords.put(
            salt,
            kafkas.saltedPassword(
                PASSWORD, Base64.getDecoder().decode(salt), Scram.MIN_ITERATIONS));
      }
      byte[] key = kafkas.clientKey(saltedPasswords.get(salt));
      byte[] signature = kafkas.hmac(kafkas.storedKey(key), conversation.getBytes(UTF_8));
      return Base64.getEncoder().encodeToString(ScramFormatter.xor(key, signature));
    } catch (GeneralSecurityException e) {
      throw new AssertionError(e);
    }
  }

  /** One that waits for nothing. */
  private Loop loop() {
    return (Loop)
        Proxy.newProxyInstance(
            Loop.class.getClassLoader(),
            new Class<?>[] {Loop.class},
            (self, method, args) ->
                switch (method.getName()) {
                  case "monotonicMs" -> nowMs;
                  case "computeWorkers" -> workers;
                  case "execute", "after" -> {
                    ((Runnable) args[args.length - 1]).run();
                    yield 0L;
                  }
                  default -> throw new AssertionError(method);
                });
  }
}
