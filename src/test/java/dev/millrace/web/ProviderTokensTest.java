package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.millrace.testing.TestBroker;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.interfaces.RSAPublicKey;
import java.util.Base64;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An identity provider's tokens, through a running broker. */
class ProviderTokensTest {
  private static final KeyPair FIRST = newKeys();
  private static final KeyPair SECOND = newKeys();

  @TempDir Path folder;
  @AutoClose TestBroker broker;
  private TestHttpClient http;
  private String superUser = "provider:ann";
  private boolean areSubjectsUsers;

  @Test
  void everyKeyInAFileServes() throws Exception {
    start("auth.jwt.keys", Files.writeString(folder.resolve("keys"), pem(FIRST) + pem(SECOND)));

    cluster(token(FIRST, "millrace", "")).json(200);
    cluster(token(SECOND, "millrace", "")).json(200);
    assertThat(cluster(token(FIRST, "shop", "")).error(401, "unauthorized")).contains("aud");
  }

  @Test
  void keysAtAUrlServeRequestsAndSockets() throws Exception {
    byte[] jwks = jwks(FIRST).getBytes(UTF_8);
    var provider = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    provider.createContext(
        "/jwks",
        exchange -> {
          exchange.sendResponseHeaders(200, jwks.length);
          exchange.getResponseBody().write(jwks);
          exchange.close();
        });
    provider.start();
    try {
      start("auth.jwt.keys-url", "http://127.0.0.1:" + provider.getAddress().getPort() + "/jwks");
      String token =
          token(
              FIRST, "millrace", ",'scope':['a'],'amr':'pwd','permissions':7,'jti':{},'azp':null");

      http.call("POST", "/v1/topics", "{'name':'t'}", "Authorization", "Bearer " + token).json(201);
      try (var client = new TestWebSocketClient(http.port())) {
        client.send("auth", "'token':'%s'", token).expect("authenticated");
        client.subscribe("t", "");
      }
      assertThat(cluster(token(SECOND, "millrace", "")).error(401, "unauthorized"))
          .contains("not signed");
    } finally {
      provider.stop(0);
    }
  }

  @Test
  void aUrlThatCannotBeCalledGivesAnAnswer() throws Exception {
    start("auth.jwt.keys-url", "http://127.0.0.1:99999/jwks");

    assertThat(cluster(token(FIRST, "millrace", "")).error(503, "unavailable")).contains("keys");
  }

  @ParameterizedTest
  @CsvSource({"false, provider:ann, 403", "true, ann, 200"})
  void aSubjectIsNotTheUserOfThatNameUnlessTheConfigSaysSo(boolean joins, String name, int status)
      throws Exception {
    superUser = "ann";
    areSubjectsUsers = joins;
    start("auth.jwt.keys", Files.writeString(folder.resolve("keys"), pem(FIRST)));
    String token = token(FIRST, "millrace", "");

    assertThat(cluster(token).status()).isEqualTo(status);
    var session = http.get("/v1/session", "Authorization", "Bearer " + token);
    assertThat(session.json(200).get("user").asText()).isEqualTo(name);
  }

  private void start(String setting, Object keys) {
    broker =
        new TestBroker(folder.resolve("data"))
            .with("auth.required", true)
            .with("auth.super-users", superUser)
            .with("auth.jwt.subjects-are-users", areSubjectsUsers)
            .with("auth.jwt.issuer", "provider")
            .with("auth.jwt.audience", "millrace")
            .with(setting, keys)
            .start();
    http = new TestHttpClient(broker.httpPort());
  }

  private TestHttpClient.Response cluster(String token) {
    return http.get("/v1/cluster", "Authorization", "Bearer " + token);
  }

  private static String token(KeyPair keys, String audience, String moreClaims)
      throws GeneralSecurityException {
    String claims =
        TestJson.text(
            "{'iss':'provider','aud':'%s','sub':'ann','exp':%d" + moreClaims + "}",
            audience,
            System.currentTimeMillis() / 1000 + 3600);
    return sign(keys, claims);
  }

  static String sign(KeyPair keys, String claims) throws GeneralSecurityException {
    String signed =
        encode(TestJson.text("{'alg':'RS256','kid':'k'}").getBytes(UTF_8))
            + "."
            + encode(claims.getBytes(UTF_8));
    Signature signature = Signature.getInstance("SHA256withRSA");
    signature.initSign(keys.getPrivate());
    signature.update(signed.getBytes(UTF_8));
    return signed + "." + encode(signature.sign());
  }

  static String jwks(KeyPair keys) {
    return TestJson.text(
        "{'keys':[{'kty':'RSA','kid':'k','use':'sig','e':'AQAB','n':'%s'}]}",
        encode(((RSAPublicKey) keys.getPublic()).getModulus().toByteArray()));
  }

  private static String pem(KeyPair keys) {
    return "-----BEGIN PUBLIC KEY-----\n"
        + Base64.getMimeEncoder().encodeToString(keys.getPublic().getEncoded())
        + "\n-----END PUBLIC KEY-----\n";
  }

  private static String encode(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }

  static KeyPair newKeys() {
    try {
      return KeyPairGenerator.getInstance("RSA").generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new AssertionError(e);
    }
  }
}
