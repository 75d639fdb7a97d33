package dev.millrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.interfaces.RSAPublicKey;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * An identity provider on loopback for OAuth's client credentials. Its tokens are shaped as
 * Keycloak's: the client is the subject, and has the role {@link #ROLE} in a nested claim.
 */
public final class TokenEndpoint implements AutoCloseable {
  public static final String CLIENT = "billing";
  public static final String SECRET = "the-clients-secret";
  public static final String ROLE = "accounting";

  private final int lifetimeSeconds;
  private final AtomicInteger issued = new AtomicInteger();
  private final KeyPair keys;
  private final HttpServer server;

  public TokenEndpoint(int lifetimeSeconds) throws GeneralSecurityException {
    this.lifetimeSeconds = lifetimeSeconds;
    var generator = KeyPairGenerator.getInstance("RSA");
    generator.initialize(2048);
    keys = generator.generateKeyPair();
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext("/keys", this::serveKeys);
    server.createContext("/token", this::serveToken);
    server.start();
  }

  public String tokenUrl() {
    return base() + "/token";
  }

  public int issued() {
    return issued.get();
  }

  public Map<String, String> brokerSettings() {
    return Map.of(
        "auth.jwt.keys-url",
        base() + "/keys",
        "auth.jwt.issuer",
        base(),
        "auth.jwt.audience",
        "millrace",
        "auth.jwt.groups-claim",
        "realm_access.roles");
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private String base() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private void serveKeys(HttpExchange exchange) throws IOException {
    String modulus = encode(((RSAPublicKey) keys.getPublic()).getModulus().toByteArray());
    var key = JsonObject.of("kty", "RSA", "kid", "k", "e", "AQAB", "n", modulus);
    respond(exchange, 200, JsonObject.of("keys", List.of(key)));
  }

  private void serveToken(HttpExchange exchange) throws IOException {
    String form = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    String login = Base64.getEncoder().encodeToString((CLIENT + ":" + SECRET).getBytes(UTF_8));
    if (!form.contains("grant_type=client_credentials")
        || !("Basic " + login).equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
      respond(exchange, 401, JsonObject.of("error", "invalid_client"));
      return;
    }
    // Rounded up, so that a token has all of its short life ahead of it.
    long now = System.currentTimeMillis() / 1000 + 1;
    JsonObject claims =
        JsonObject.of("iss", base(), "aud", "millrace", "sub", CLIENT, "scope", "kafka")
            .put("iat", now - 1)
            .put("exp", now + lifetimeSeconds)
            .put("jti", UUID.randomUUID().toString())
            .put("realm_access", JsonObject.of("roles", List.of(ROLE)));
    issued.incrementAndGet();
    respond(exchange, 200, JsonObject.of("access_token", sign(claims), "token_type", "Bearer"));
  }

  private String sign(JsonObject claims) throws IOException {
    String signed =
        encode(JsonObject.of("alg", "RS256", "kid", "k").toBuffer().getBytes())
            + "."
            + encode(claims.toBuffer().getBytes());
    try {
      Signature signature = Signature.getInstance("SHA256withRSA");
      signature.initSign(keys.getPrivate());
      signature.update(signed.getBytes(UTF_8));
      return signed + "." + encode(signature.sign());
    } catch (GeneralSecurityException e) {
      throw new IOException(e);
    }
  }

  private static void respond(HttpExchange exchange, int status, JsonObject json)
      throws IOException {
    byte[] body = json.toBuffer().getBytes();
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }

  private static String encode(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
