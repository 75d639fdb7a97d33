package dev.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.millrace.config.Secret;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.interfaces.RSAPublicKey;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TokenAuthenticatorTest {
  private static final long NOW_MS = 1_000_000_000;
  private static final ClaimsValidator RULES =
      new ClaimsValidator("provider", "millrace", "", new GroupClaims(List.of()));
  private static final String VALID =
      "{'iss':'provider','aud':['other','millrace'],'sub':'ann','exp':1000001,'iat':1000030}";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {'iss':'other'}                          | another issuer
          {'iss':null}                             | another issuer
          {'aud':'other'}                          | audience
          {'aud':null}                             | audience
          {'exp':1000000}                          | has expired
          {'exp':'never'}                          | not seconds
          {'exp':null}                             | not seconds
          {'nbf':1000061}                          | not valid yet
          {'iat':1000061}                          | not valid yet
          {'sub':''}                               | needs a subject
          {'sub':'ann\\n'}                         | no ACL could name
          {'sub':7}                                | needs a subject
          {'filters':null}                         | not an object
          {'filters':'key == 1'}                   | not an object
          {'filters':{'t':' '}}                    | not CEL text
          {'filters':{'t':true}}                   | not CEL text
          {'filters':{},'consumer_groups':'g'}     | not a list
          """)
  void aWrongClaimIsNamed(String change, String why) {
    assertThat(RULES.validate(json(VALID), "", NOW_MS).expiresMs()).isEqualTo(NOW_MS + 1000);
    assertThatThrownBy(() -> RULES.validate(json(VALID).mergeIn(json(change)), "", NOW_MS))
        .hasMessageContaining(why);
  }

  @Test
  void aTokenForAnyAudienceIsNotForAServerThatHasNone() {
    var rules = new ClaimsValidator(null, null, "", RULES.groupClaims());
    JsonObject claims = json(VALID);
    assertThatThrownBy(() -> rules.validate(claims, "", NOW_MS)).hasMessageContaining("(aud)");

    claims.remove("aud");
    assertThat(rules.validate(claims, "", NOW_MS).principal().name()).isEqualTo("ann");
  }

  @ParameterizedTest
  @ValueSource(strings = {"['expires']", "['b64']", "[]", "'x'"})
  void aTokenThatNeedsAnExtensionIsRefused(String crit) throws Exception {
    KeyPair keys = KeyPairGenerator.getInstance("RSA").generateKeyPair();
    JwtKeySet set = JwtKeySet.parse(jwks("1", keys));
    String header = "{'alg':'RS256','kid':'1','expires':1,'b64':true,'crit':" + crit + "}";

    assertThatThrownBy(() -> set.verify(signed(header, "SHA256withRSA", keys)))
        .hasMessageContaining("(crit)");
  }

  @Test
  void aTokenMustExpire() {
    JsonObject claims = json(VALID);
    claims.remove("exp");
    assertThatThrownBy(() -> RULES.validate(claims, "", NOW_MS))
        .hasMessageContaining("needs an expiry");
  }

  @ParameterizedTest
  @CsvSource({
    "RSA,RS256,SHA256withRSA",
    "EC,ES256,SHA256withECDSAinP1363Format",
    "Ed25519,EdDSA,Ed25519"
  })
  void aPublicKeyServesItsOwnAlgorithmOnly(String kind, String algorithm, String signature)
      throws Exception {
    KeyPairGenerator generator = KeyPairGenerator.getInstance(kind);
    KeyPair keys = generator.generateKeyPair();
    String pem =
        "-----BEGIN PUBLIC KEY-----\n"
            + Base64.getMimeEncoder().encodeToString(keys.getPublic().getEncoded())
            + "\n-----END PUBLIC KEY-----";
    JwtKeySet set = JwtKeySet.parse("The provider's key\n" + pem + "\n");
    assertThat(set.verify(signed("{'alg':'" + algorithm + "'}", signature, keys)))
        .isEqualTo(json(VALID));
    assertThat(
            set.verify(
                signed("{'alg':'" + algorithm + "'}", signature, generator.generateKeyPair())))
        .isNull();
    assertThat(set.verify(TokenAuthenticator.sign(new Secret(pem), json(VALID)))).isNull();
    String unsigned = encode("{'alg':'none'}") + "." + encode(VALID);
    assertThat(List.of(unsigned, unsigned + ".", unsigned + ".AAAA", "", "a.b.c"))
        .allMatch(token -> set.verify(token) == null);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "{}",
        "{'keys':[]}",
        "{'keys':[{'kty':'oct','k':'c2VjcmV0'}]}",
        "-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----"
      })
  void textWithoutAPublicKeyIsRefused(String text) {
    assertThatThrownBy(() -> JwtKeySet.parse(text.replace('\'', '"')))
        .isInstanceOf(IOException.class);
  }

  @Test
  void aProvidersKeysAreReloadedButNotForEveryToken() throws Exception {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
    KeyPair first = generator.generateKeyPair();
    KeyPair second = generator.generateKeyPair();
    String old = signed("{'alg':'RS256','kid':'1'}", "SHA256withRSA", first);
    String fresh = signed("{'alg':'RS256','kid':'2'}", "SHA256withRSA", second);
    var served = new AtomicReference<>(jwks("1", first));
    var fetches = new AtomicInteger();
    HttpServer provider =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    provider.createContext(
        "/",
        exchange -> {
          fetches.incrementAndGet();
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().write(served.get().getBytes(UTF_8));
          exchange.close();
        });
    provider.start();
    try {
      var keys =
          new ProviderKeys(
              "url", URI.create("http://127.0.0.1:" + provider.getAddress().getPort()));
      assertThat(keys.get(0, false).get().orElseThrow().verify(old)).isNotNull();
      served.set(jwks("2", second));
      assertThat(
              keys.get(ProviderKeys.MIN_REFRESH_INTERVAL_MS - 1, true)
                  .get()
                  .orElseThrow()
                  .verify(fresh))
          .isNull();
      assertThat(fetches).hasValue(1);
      JwtKeySet rotated = keys.get(ProviderKeys.MIN_REFRESH_INTERVAL_MS, true).get().orElseThrow();
      assertThat(rotated.verify(fresh)).isNotNull();
      assertThat(rotated.verify(old)).isNull();
      served.set("down for maintenance");
      assertThat(keys.get(2 * ProviderKeys.MAX_AGE_MS, false).get().orElseThrow().verify(fresh))
          .isNotNull();
      assertThat(fetches).hasValue(3);
    } finally {
      provider.stop(0);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE"})
  void keysThatWereSavedOnWindowsAreRead(String encoding, @TempDir Path folder) throws Exception {
    KeyPair pair = KeyPairGenerator.getInstance("RSA").generateKeyPair();
    String text = "\uFEFF" + jwks("1", pair) + "\r\n";
    Path file = Files.writeString(folder.resolve("keys.json"), text, Charset.forName(encoding));
    var keys = new ProviderKeys("file", file.toUri());
    keys.readNow();
    String token = signed("{'alg':'RS256','kid':'1'}", "SHA256withRSA", pair);
    assertThat(keys.get(0, false).get().orElseThrow().verify(token)).isEqualTo(json(VALID));
  }

  private static String jwks(String id, KeyPair keys) {
    String modulus =
        Base64.getUrlEncoder()
            .withoutPadding()
            .encodeToString(((RSAPublicKey) keys.getPublic()).getModulus().toByteArray());
    return json("{'keys':[{'kty':'RSA','use':'enc','alg':'RSA-OAEP'},{'kty':'RSA','kid':'%s','e':'AQAB','n':'%s'}]}"
            .formatted(id, modulus))
        .encode();
  }

  private static String signed(String header, String algorithm, KeyPair keys)
      throws GeneralSecurityException {
    String text = encode(header) + "." + encode(VALID);
    Signature signature = Signature.getInstance(algorithm);
    signature.initSign(keys.getPrivate());
    signature.update(text.getBytes(UTF_8));
    return text + "." + Base64.getUrlEncoder().withoutPadding().encodeToString(signature.sign());
  }

  private static String encode(String json) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(json(json).toBuffer().getBytes());
  }

  private static JsonObject json(String text) {
    return new JsonObject(text.replace('\'', '"'));
  }
}
