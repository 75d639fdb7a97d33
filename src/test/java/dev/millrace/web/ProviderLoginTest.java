package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.web.TestHttpClient.Response;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a real provider never sends. {@code console/login.test.js} logs in through a real one. */
class ProviderLoginTest {
  private static final KeyPair KEYS = ProviderTokensTest.newKeys();
  private static final String CLIENT_SECRET = "s3cret+with/signs";
  private static final String CODE = "4/one-time";
  private static final String PAGE = "http://127.0.0.1/tools/";

  @AutoClose static ScriptedProvider provider;
  @AutoClose static Secured secured;

  /** A login that a browser has begun. */
  private record Attempt(String cookie, Map<String, List<String>> query) {
    String get(String parameter) {
      return query.get(parameter).get(0);
    }
  }

  @BeforeAll
  static void start(@TempDir Path folder) throws IOException {
    provider = new ScriptedProvider(KEYS);
    Path secret = Files.writeString(folder.resolve("secret"), CLIENT_SECRET + "\n");
    secured =
        new Secured(
                new TestBroker(folder.resolve("data"))
                    .withEncodedBus()
                    .with("auth.super-users", "Group:ops")
                    .with("auth.oidc.issuer", provider.issuer())
                    .with("auth.oidc.client-id", "console")
                    .with("auth.oidc.client-secret-file", secret))
            .start();
  }

  @Test
  void aSessionKeepsItsGroupsAcrossARestartAndEndsWithTheProvidersSettings() throws Exception {
    Attempt attempt = begin();
    assertThat(attempt.query())
        .containsEntry("tenant", List.of("1"))
        .containsEntry("redirect_uri", List.of(PAGE));
    String session = cookieOf(finish(attempt, idToken(KEYS, attempt, "{'groups':['ops']}")));
    String basic =
        Base64.getEncoder().encodeToString("console:s3cret%2Bwith%2Fsigns".getBytes(UTF_8));
    assertThat(provider.takeRequest("/token"))
        .startsWith("Basic " + basic)
        .contains("code_verifier=");

    secured.broker().restart();
    http().get("/v1/cluster", "Cookie", session).json(200);
    secured.broker().with("auth.oidc.client-id", "another").restart();
    int status = http().get("/v1/cluster", "Cookie", session).status();
    secured.broker().with("auth.oidc.client-id", "console").restart();
    assertThat(status).isEqualTo(401);
  }

  @Test
  void theSubjectAdminIsNotTheAdministrator() throws Exception {
    Attempt attempt = begin();
    provider.answer("/me", 200, json("{'sub':'admin','groups':['guests']}"));
    Response opened = finish(attempt, idToken(KEYS, attempt, "{'sub':'admin','groups':[]}"));

    JsonNode session = opened.json(200);
    assertThat(session.get("user").asText()).isEqualTo("provider:admin");
    assertThat(session.get("groups")).hasToString("[\"guests\"]");
    http().get("/v1/cluster", "Cookie", cookieOf(opened)).error(403, "forbidden");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {'iss':'http://127.0.0.1/'}                | (iss)
          {'aud':'shop'}                             | (aud or azp)
          {'aud':['console','shop'],'azp':'shop'}    | (aud or azp)
          {'nonce':'old'}                            | (nonce)
          {'nonce':null}                             | (nonce)
          {'exp':1}                                  | has expired
          {'sub':''}                                 | (sub)
          {'filters':{}}                             | has filters
          {'groups':[{}]}                            | auth.jwt.groups-claim
          {'groups':[],'sub':'not-who-userinfo-has'} | than its UserInfo
          """)
  void anIdTokenThatDoesNotFitOpensNoSession(String claims, String cause) throws Exception {
    Attempt attempt = begin();
    provider.answer("/me", 200, json("{'sub':'ann','groups':['ops']}"));
    Response refused = finish(attempt, idToken(KEYS, attempt, claims));

    assertThat(refused.error(401, "unauthorized")).contains(cause);
    assertThat(refused.header("Set-Cookie")).isNull();
  }

  @Test
  void anIdTokenNeedsTheProvidersSignature() throws Exception {
    Attempt attempt = begin();
    String forged = idToken(ProviderTokensTest.newKeys(), attempt, "{}");
    String unsigned = "eyJhbGciOiJub25lIn0." + forged.split("\\.", -1)[1] + ".";

    assertThat(finish(attempt, forged).error(401, "unauthorized")).contains("not signed");
    assertThat(finish(attempt, unsigned).error(401, "unauthorized")).contains("not signed");
    assertThat(finish(attempt, null).error(401, "unauthorized")).contains("is missing");
  }

  @Test
  void anotherBrowsersCodeDoesNotReachTheProvider() {
    var stolen = new Attempt(begin().cookie(), begin().query());
    provider.takeRequest("/token");

    assertThat(callBack(stolen).error(401, "unauthorized")).contains("not begun in this browser");
    assertThat(callBack(new Attempt("a=b", stolen.query())).error(401, "unauthorized"))
        .contains("not begun in this browser");
    assertThat(provider.takeRequest("/token")).isNull();
  }

  @Test
  void aPageCannotSendTheCodeToAnotherSite() {
    String body = "{'redirectUri':'http://127.0.0.1.shop.test/'}";
    Response refused =
        http().call("POST", "/v1/session/authorization", body, "Origin", "http://127.0.0.1");

    assertThat(refused.error(400, "bad_request")).contains("origin");
  }

  @ParameterizedTest
  @CsvSource({
    "invalid_grant, 401, has been used",
    "invalid_client, 401, auth.oidc.client-secret",
    "server_error, 503, did not exchange the code: server_error: about (hidden)"
  })
  void aProvidersErrorIsExplainedWithoutTheSecret(String error, int status, String cause) {
    Attempt attempt = begin();
    provider.answer(
        "/token",
        400,
        json("{}").put("error", error).put("error_description", "about " + CLIENT_SECRET));

    assertThat(callBack(attempt).json(status).get("message").asText())
        .contains(cause)
        .doesNotContain(CLIENT_SECRET);
  }

  @Test
  void anErrorThatRepeatsTheRequestGivesNoSecretAway() throws Exception {
    Attempt attempt = begin();
    provider.refuseWithTheRequest("/token");
    assertThat(callBack(attempt).error(503, "unavailable"))
        .contains("Basic (hidden)", "code=(hidden)", "code_verifier=(hidden)");

    provider.refuseWithTheRequest("/me");
    assertThat(finish(attempt, idToken(KEYS, attempt, "{'groups':[]}")).error(503, "unavailable"))
        .contains("Bearer (hidden)");
  }

  @Test
  void aProvidersClockMayBeAheadInItsUserInfoToo() throws Exception {
    Attempt attempt = begin();
    long aheadSeconds = System.currentTimeMillis() / 1000 + 50;
    provider.answer("/me", 200, json("{'sub':'ann','groups':['ops']}").put("iat", aheadSeconds));

    assertThat(finish(attempt, idToken(KEYS, attempt, "{'groups':[]}")).json(200).get("groups"))
        .hasToString("[\"ops\"]");
  }

  @Test
  void groupsThatCannotBeFetchedOpenNoSession() throws Exception {
    Attempt attempt = begin();
    provider.answer("/me", 500, json("{}"));

    assertThat(finish(attempt, idToken(KEYS, attempt, "{'groups':[]}")).error(503, "unavailable"))
        .contains("the user's groups");
  }

  @Test
  void anUnsafeEndpointIsRefusedAndFailuresAreLimited(@TempDir Path folder) throws IOException {
    try (var other = new ScriptedProvider(KEYS);
        var broker =
            new TestBroker(folder)
                .with("auth.required", true)
                .with("auth.max-failed-logins", 1)
                .with("auth.oidc.issuer", other.issuer())
                .with("auth.oidc.client-id", "console")
                .start()) {
      var http = new TestHttpClient(broker.httpPort());
      Attempt attempt = attemptOf(authorize(http));
      other.answer("/token", 400, json("{'error':'invalid_grant'}"));
      callBack(http, attempt).error(401, "unauthorized");
      assertThat(other.takeRequest("/token"))
          .as("a public client's request")
          .startsWith("null ")
          .contains("client_id=console", "code_verifier=");
      assertThat(callBack(http, attempt).error(429, "unauthorized")).contains("Too many logins");

      JsonObject unsafe = other.description().put("authorization_endpoint", "javascript:void(0)");
      other.answer("/.well-known/openid-configuration", 200, unsafe);
      await()
          .untilAsserted(
              () ->
                  assertThat(authorize(http).error(503, "unavailable"))
                      .contains("authorization_endpoint"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "auth.required, false, set auth.required to true",
    "auth.oidc.issuer, http://id.test/, an https URL",
    "auth.jwt.keys-url, http://127.0.0.1:1/keys, the same value"
  })
  void settingsThatDoNotFitStopTheStart(
      String key, String value, String cause, @TempDir Path folder) {
    var broker =
        new TestBroker(folder)
            .with("auth.required", true)
            .with("auth.jwt.issuer", "another")
            .with("auth.jwt.audience", "millrace")
            .with("auth.oidc.issuer", provider.issuer())
            .with("auth.oidc.client-id", "console")
            .with(key, value);

    assertThatThrownBy(broker::start).hasMessageContaining(cause);
  }

  private static TestHttpClient http() {
    return new TestHttpClient(secured.broker().httpPort());
  }

  private static Attempt begin() {
    return attemptOf(authorize(http()));
  }

  private static Response authorize(TestHttpClient http) {
    String body = "{'redirectUri':'" + PAGE + "'}";
    return http.call("POST", "/v1/session/authorization", body, "Origin", "http://127.0.0.1");
  }

  private static Attempt attemptOf(Response begun) {
    return new Attempt(
        cookieOf(begun), new QueryStringDecoder(begun.json(200).get("url").asText()).parameters());
  }

  private static Response finish(Attempt attempt, String idToken) {
    provider.answer("/token", 200, json("{'access_token':'opaque'}").put("id_token", idToken));
    return callBack(attempt);
  }

  private static Response callBack(Attempt attempt) {
    return callBack(http(), attempt);
  }

  private static Response callBack(TestHttpClient http, Attempt attempt) {
    String body =
        "{'redirectUri':'%s','state':'%s','code':'%s'}".formatted(PAGE, attempt.get("state"), CODE);
    return http.call("POST", "/v1/session/callback", body, "Cookie", attempt.cookie());
  }

  private static String cookieOf(Response response) {
    response.json(200);
    return response.header("Set-Cookie").split(";", 2)[0];
  }

  private static String idToken(KeyPair keys, Attempt attempt, String changes)
      throws GeneralSecurityException {
    long now = System.currentTimeMillis() / 1000;
    JsonObject claims =
        json("{'aud':'console','sub':'ann','groups':['guests']}")
            .put("iss", provider.issuer())
            .put("nonce", attempt.get("nonce"))
            .put("iat", now)
            .put("exp", now + 600);
    return ProviderTokensTest.sign(keys, claims.mergeIn(json(changes)).encode());
  }

  private static JsonObject json(String text) {
    return new JsonObject(text.replace('\'', '"'));
  }
}
