package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.AuditReader;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TokenAccessTest {
  private static final String[] ADMIN = bearer(Secured.token("admin"));
  private static final String RECORDS =
      "{'key':'ann','value':1},{'key':'bob','value':2},{'key':'ann','value':3},{'key':'bob'},{'key':'ann'},{'key':'bob','value':6}";

  @AutoClose static Secured secured;
  private static TestHttpClient http;
  private final List<TestWebSocketClient> clients = new ArrayList<>();

  @BeforeAll
  static void start(@TempDir Path folder) {
    secured =
        new Secured(new TestBroker(folder).withEncodedBus().with("auth.max-failed-logins", 2))
            .start();
    http = new TestHttpClient(secured.broker().httpPort());
  }

  @AfterEach
  void closeClients() {
    clients.forEach(TestWebSocketClient::close);
  }

  @Test
  void aTokenComesInAHeaderOrACookieButNeverInTheUrl() {
    String token = Secured.token("admin");
    http.get("/v1/topics", bearer(token)).json(200);
    http.get("/v1/topics", "Cookie", "a=b; millrace_token=" + token).json(200);
    TestHttpClient.Response refused =
        http.get("/v1/topics?token=" + token + "&access_token=" + token);
    assertThat(refused.error(401, "unauthorized")).doesNotContain(token);
    assertThat(refused.header("WWW-Authenticate")).isEqualTo("Bearer");
    client(bearer(token)).subscribe(secured.topic(), "");
    client("Cookie", "millrace_token=stale")
        .send("auth", "'token':'%s\\n'", token)
        .expect("authenticated");
  }

  @Test
  void aPasswordInAHeaderOpensOnlyTheRegistry() {
    byte[] login = ("admin:" + Secured.ADMIN_PASSWORD).getBytes(UTF_8);
    String[] basic = {"Authorization", "Basic " + Base64.getEncoder().encodeToString(login)};

    assertThat(http.get("/subjects", basic).status()).isEqualTo(200);
    assertThat(http.get("/v1/topics", basic).status()).isEqualTo(401);
    assertThat(http.get("/subjects/../v1/topics", basic).status()).isEqualTo(401);
  }

  @Test
  void aLargeMessageMayFollowATokenAtOnceButNotComeWithoutOne() {
    String produce = "'topic':'%s','records':[{'text':'%s'}]";
    TestWebSocketClient client = client();
    client.send("produce", produce, "t", "x".repeat(20_000)).expectError("unauthorized");
    client
        .send("auth", "'token':'%s'", Secured.token("admin"))
        .send("produce", produce, secured.topic(), "x".repeat(200_000));
    client.expect("authenticated");
    client.expect("produced");
  }

  @Test
  void aTokenOfAnotherSubjectIsRecordedAsRefused() {
    client(ADMIN).send("auth", "'token':'%s'", Secured.token("next")).expectError("unauthorized");

    var trail = new AuditReader(secured.broker().consumer(secured.settings("admin")));
    assertThat(trail.next("next login.token cluster refused").encode()).contains("another subject");
  }

  @Test
  void renewalKeepsASubscriptionAndExpiryEndsIt() throws Exception {
    String topic = secured.topic();
    TestWebSocketClient renewed = client();
    TestWebSocketClient expiring = client();
    renewed.send("auth", "'token':'%s'", Secured.token("admin")).expect("authenticated");
    String shortLived = Secured.token("admin", "exp", System.currentTimeMillis() / 1000.0 + 1.5);
    for (TestWebSocketClient client : List.of(renewed, expiring)) {
      client.send("auth", "'token':'%s'", shortLived).expect("authenticated");
    }
    var events = events(topic, shortLived);
    byte[] body = TestJson.text("{'records':[{}]}").getBytes(UTF_8);
    var held = new RawSocketClient(http.port());
    held.beginPost(
        "/v1/topics/" + topic + "/records", body.length, "Authorization: Bearer " + shortLived);
    expiring.subscribe(topic, "");
    renewed
        .subscribe(topic, "")
        .send("auth", "'token':'%s'", Secured.token("admin"))
        .expect("authenticated");
    renewed.send("auth", "'token':'%s'", Secured.token("someone")).expectError("unauthorized");

    assertThat(expiring.expectError("unauthorized").has("id")).isFalse();
    assertThat(expiring.expectError("unauthorized").get("ended").asBoolean()).isTrue();
    assertThat(events.toList()).contains("event: error").anyMatch(line -> line.contains("expired"));
    expiring.send("subscribe", "'topic':'%s'", topic).expectError("unauthorized");
    try (held) {
      dev.millrace.testing.RawClient.until(
          () -> http.get("/v1/topics", bearer(shortLived)).status() == 401);
      held.write(body);
      assertThat(held.readResponseHead()).startsWith("HTTP/1.1 401");
    }
    http.produce(topic, "{'value':1}", ADMIN);
    renewed.take(1);
  }

  @Test
  void takingARightAwayEndsWhatIsRunning() throws Exception {
    String topic = secured.topic();
    String user = Secured.newName("reader");
    secured.allow(user, "READ TOPIC " + topic, "READ GROUP " + user);
    TestWebSocketClient plain = client(bearer(Secured.token(user))).subscribe(topic, "");
    TestWebSocketClient member =
        client(bearer(Secured.token(user))).subscribe(topic, "'group':'" + user + "'");
    member.expect("assigned");
    var events = events(topic, Secured.token(user));

    secured.revoke(user, "READ GROUP " + user);
    assertThat(member.expectError("forbidden").get("ended").asBoolean()).isTrue();
    plain.expectNothing();
    secured.revoke(user, "READ TOPIC " + topic);
    plain.expectError("forbidden");
    assertThat(events.toList()).anyMatch(line -> line.contains("forbidden"));
  }

  @Test
  void removingAUserVoidsTheirTokensForGood() throws Exception {
    String topic = secured.topic();
    String user = secured.user();
    secured.allow(user, "READ TOPIC " + topic);
    String token = Secured.token(user);
    TestWebSocketClient client = client(bearer(token)).subscribe(topic, "");
    var events = events(topic, token);
    secured.remove(user);
    client.expectError("unauthorized");
    assertThat(events.toList()).anyMatch(line -> line.contains("unauthorized"));
    secured.user(user);
    http.get("/v1/topics", bearer(token)).error(401, "unauthorized");
    dev.millrace.testing.RawClient.until(
        () -> http.get("/v1/topics", bearer(Secured.token(user))).status() == 200);
  }

  @Test
  void aForcedFilterHoldsOnEveryWayToRead() throws Exception {
    String topic = secured.topic();
    String group = Secured.newName("group");
    http.produce(topic, RECORDS, ADMIN);
    String token = scoped(topic, "key == 'ann' // only hers", group);
    String[] ann = bearer(token);
    String page = "/v1/topics/" + topic + "/records";

    assertThat(offsets(http.get(page, ann).json(200).get("records"))).containsExactly(0, 2, 4);
    assertThat(offsets(http.get(page + "?filter=true", ann).json(200).get("records")))
        .containsExactly(0, 2, 4);
    assertThat(offsets(http.get(page + "?filter=deleted", ann).json(200).get("records")))
        .containsExactly(4);
    assertThat(http.get(page + "?from=snapshot", ann).json(200).get("records")).isEmpty();
    client(ann)
        .send("subscribe", "'topic':'%s','filter':'true) || (true'", topic)
        .expectError("bad_filter");
    assertThat(offsets(client(ann).subscribe(topic, "'from':'earliest'").take(3)))
        .containsExactly(0, 2, 4);
    TestWebSocketClient member = client(ann).subscribe(topic, "'group':'" + group + "'");
    member.expect("assigned");
    assertThat(offsets(member.take(3))).containsExactly(0, 2, 4);

    TestWebSocketClient live = client(ann).subscribe(topic, "");
    TestWebSocketClient unfiltered = client(ADMIN).subscribe(topic, "");
    try (var events = events(topic, token)) {
      http.produce(topic, "{'key':'bob','value':7},{'key':'ann','value':8}", ADMIN);
      assertThat(events.filter(line -> line.startsWith("data:")).findFirst().orElseThrow())
          .contains("ann");
    }
    assertThat(offsets(live.take(1))).containsExactly(7);
    unfiltered.take(2);
    live.send("auth", "'token':'%s'", scoped(topic, "key == 'bob'", group))
        .expectError("forbidden");
  }

  @Test
  void aForcedFilterHidesOtherKeysFromViewsAndLookups() {
    String topic = secured.topic();
    http.produce(
        topic,
        "{'key':'a','value':1},{'key':'b','value':1},{'key':'b','value':2},{'key':'c','value':'x'}",
        ADMIN);
    String[] ann = bearer(scoped(topic, "value < 2", "g"));
    String keys = "/v1/topics/" + topic + "/keys/";

    http.get(keys + "a", ann).json(200);
    assertThat(http.get(keys + "b?filter=true", ann).error(404, "unknown_key"))
        .isEqualTo(http.get(keys + "none", ann).error(404, "unknown_key"));
    JsonNode page = http.get("/v1/topics/" + topic + "/records?from=snapshot", ann).json(200);
    assertThat(offsets(page.get("records"))).containsExactly(0);
    assertThat(page.has("unevaluated")).as("a count of records that the token hides").isFalse();

    TestWebSocketClient view = client(ann).subscribe(topic, "'from':'snapshot'");
    view.take(1);
    http.produce(topic, "{'key':'b'},{'key':'c'},{'key':'a','value':3}", ADMIN);
    assertThat(view.take(1).get(0).fieldNames())
        .toIterable()
        .contains("retracted")
        .doesNotContain("value");

    client(bearer(scoped(topic, "value < 9", "g")))
        .subscribe(
            topic,
            "'from':{'offsets':%s,'view':%s}".formatted(page.get("offsets"), page.get("view")))
        .expect("reset");
  }

  @Test
  void aTokenWithFiltersOpensNothingElseEvenForASuperUser() {
    String topic = secured.topic();
    String group = Secured.newName("group");
    String[] ann = bearer(scoped(topic, "key == 'ann'", group));
    for (String path :
        List.of(
            "/v1/topics/" + secured.topic() + "/records",
            "/v1/topics/__millrace_groups/records",
            "/v1/groups/" + group,
            "/v1/cluster",
            "/metrics")) {
      http.get(path, ann).error(403, "forbidden");
    }
    http.call("PATCH", "/v1/topics/" + topic, "{'settings':{'retention.ms':1}}", ann)
        .error(403, "forbidden");
    http.call("POST", "/v1/groups/shared/offsets", "{'topic':'" + topic + "','to':'latest'}", ann)
        .error(403, "forbidden");
    client(ann).send("subscribe", "'topic':'%s','group':'shared'", topic).expectError("forbidden");

    client(ann).subscribe(topic, "'group':'" + group + "'");
    JsonNode clash =
        client(bearer(scoped(topic, "key == 'bob'", group)))
            .send("subscribe", "'topic':'%s','group':'%s'", topic, group)
            .expectError("bad_request");
    assertThat(clash.get("message").asText()).doesNotContain("ann");
    http.get("/v1/topics/" + topic + "/records", bearer(scoped(topic, "key ==", group)))
        .error(403, "forbidden");
  }

  @Test
  void aSessionLastsUntilLogoutOrANewPassword() {
    String user = secured.user();
    TestHttpClient.Response reply = logIn(user, Secured.passwordOf(user));
    assertThat(reply.json(200).get("user").asText()).isEqualTo(user);
    assertThat(reply.header("Set-Cookie"))
        .containsIgnoringCase("HttpOnly")
        .contains("SameSite=Strict")
        .doesNotContain("Secure");
    String[] first = cookie(reply);
    String[] second = cookie(logIn(user, Secured.passwordOf(user)));
    TestWebSocketClient socket = client(first);
    socket.expectNothing();

    assertThat(http.call("DELETE", "/v1/session", null, first).status()).isEqualTo(204);
    socket.expectError("unauthorized");
    http.get("/v1/topics", first).error(401, "unauthorized");
    http.get("/v1/topics", second).json(200);
    secured.user(user);
    assertThat(http.get("/v1/session", second).json(200).get("user").isNull()).isTrue();
  }

  @Test
  void theConsolesSessionCountsForTheConsoleAlone() {
    String user = secured.user();
    String body = "{'user':'%s','password':'%s'}".formatted(user, Secured.passwordOf(user));
    String console = cookie(http.call("POST", "/v1/session", body, "Millrace-Console", "true"))[1];
    String both = console + "; millrace_token=" + Secured.token("reader");

    assertThat(userOf("Cookie", both, "Millrace-Console", "true")).isEqualTo(user);
    assertThat(userOf("Cookie", both)).isEqualTo("reader");
    http.get("/v1/topics", "Cookie", console).error(401, "unauthorized");
    client("Cookie", console)
        .send("auth", "'token':'%s'", Secured.token("reader"))
        .expect("authenticated");
  }

  private static String userOf(String... headers) {
    return http.get("/v1/session", headers).json(200).get("user").asText();
  }

  @Test
  void failedLoginsLookAlikeAndAreBounded() {
    String user = secured.user();
    assertThat(logIn(user, "wrong").error(401, "unauthorized"))
        .isEqualTo(logIn("nobody", "").error(401, "unauthorized"));
    logIn(user, "wrong").error(401, "unauthorized");
    logIn(user, Secured.passwordOf(user)).error(429, "unauthorized");
    assertThat(logIn(user, "x".repeat(20_000)).error(413, "too_large")).contains("16384");
  }

  @Test
  void aRestartKeepsSessionsUnlessTheAdminHasANewPassword(@TempDir Path folder) {
    try (var own = new Secured(new TestBroker(folder).with("auth.timeout-ms", 100))) {
      own.broker().with("auth.admin-password", "first password").start();
      var web = new TestHttpClient(own.broker().httpPort());
      String[] session =
          cookie(web.call("POST", "/v1/session", "{'user':'admin','password':'first password'}"));
      own.broker().restart();
      web.get("/v1/cluster", session).json(200);
      own.broker().with("auth.admin-password", "second password").restart();
      web.get("/v1/cluster", session).error(401, "unauthorized");
      assertThat(TestBroker.get(new TestWebSocketClient(web.port()).closeStatus)).isEqualTo(1008);
    }
  }

  private static String scoped(String topic, String filter, String group) {
    return Secured.token(
        "admin", "filters", Map.of(topic, filter), "consumer_groups", List.of(group));
  }

  private static TestHttpClient.Response logIn(String user, String password) {
    return http.call(
        "POST", "/v1/session", "{'user':'%s','password':'%s'}".formatted(user, password));
  }

  private static String[] cookie(TestHttpClient.Response reply) {
    return new String[] {"Cookie", reply.header("Set-Cookie").replaceAll(";.*", "")};
  }

  private static String[] bearer(String token) {
    return new String[] {"Authorization", "Bearer " + token};
  }

  private static List<Integer> offsets(Iterable<JsonNode> records) {
    List<Integer> offsets = new ArrayList<>();
    records.forEach(record -> offsets.add(record.get("offset").asInt()));
    return offsets;
  }

  private static Stream<String> events(String topic, String token) throws Exception {
    var response =
        TestHttpClient.CLIENT.send(
            http.request("GET", "/v1/topics/" + topic + "/events", null, bearer(token)),
            HttpResponse.BodyHandlers.ofLines());
    assertThat(response.statusCode()).isEqualTo(200);
    return response.body();
  }

  private TestWebSocketClient client(String... headers) {
    clients.add(new TestWebSocketClient(http.port(), headers));
    return clients.get(clients.size() - 1);
  }
}
