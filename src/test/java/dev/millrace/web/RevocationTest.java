package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.AuditReader;
import dev.millrace.testing.Ports;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RevocationTest {
  private static final String ADMIN = Secured.token("admin");

  @AutoClose static Secured secured;
  private static TestHttpClient http;
  private static AuditReader trail;

  private final String user = Secured.newName("user");

  @BeforeAll
  static void start(@TempDir Path folder) {
    secured = new Secured(new TestBroker(folder).withEncodedBus()).start();
    http = new TestHttpClient(secured.broker().httpPort());
    trail = new AuditReader(secured.broker().consumer(secured.settings("admin")));
  }

  @Test
  void itEndsAllThatIsOpenUnderThatTokenAndNoOther() throws IOException {
    assertEndsEverything(secured, http);
  }

  @Test
  @Tag("heavy")
  void itReachesEveryNodeAndOutlastsTheirRestart(@TempDir Path folder) throws Exception {
    List<Integer> ports = List.of(Ports.freeBlock(5), Ports.freeBlock(5));
    try (Secured one = node(folder, 1, ports);
        Secured two = node(folder, 2, ports)) {
      startBoth(one, two);
      String token = assertEndsEverything(two, new TestHttpClient(one.broker().httpPort()));

      one.broker().stop();
      two.broker().stop();
      startBoth(one, two);

      for (Secured node : List.of(one, two)) {
        assertThat(Secured.logIn(node.broker().wire(), token).errorMessage()).contains("revoked");
      }
    }
  }

  @Test
  void aHolderRevokesOnlyTheTokenInUseAndThatIsRecorded() {
    String own = Secured.token(user, "jti", user);
    String other = Secured.token(user, "jti", user, "n", 2);

    revoke(http, other, own).error(403, "forbidden");
    http.call("POST", "/v1/revocations", "{'jti':'x','expires':9000000000000}", bearer(own))
        .error(403, "forbidden");
    revoke(http, own, own).json(200);

    http.get("/v1/topics", bearer(own)).error(401, "unauthorized");
    http.get("/v1/topics", bearer(other)).json(200);
    List<JsonObject> entries =
        trail.upTo(entry -> AuditReader.summary(entry).matches(user + " token.revoke \\S+ done"));
    assertThat(entries.stream().map(AuditReader::summary))
        .anyMatch(it -> it.matches(user + " token.revoke \\S+ refused"));
    assertThat(entries.toString()).doesNotContain(own.split("\\.", -1));
  }

  @Test
  void anotherSpellingOfTheSignatureIsTheSameToken() {
    String token = Secured.token(user);
    // The last character of 32 bytes in base64 has two bits to spare, and these are the next one's.
    String respelt =
        token.substring(0, token.length() - 1) + (char) (token.charAt(token.length() - 1) + 1);
    http.get("/v1/topics", bearer(respelt)).json(200);

    revoke(http, token, ADMIN).json(200);

    assertThat(http.get("/v1/topics", bearer(respelt)).error(401, "unauthorized"))
        .contains("revoked");
  }

  @Test
  void whatCannotBeRevokedGetsItsReasonAndWhatIsNotValidYetCanBe() {
    Map.of(
            "{}", "Give a token",
            "{'token':'a.b.c'}", "not signed",
            "{'token':7}", "token",
            "{'token':'a.b.c','jti':'x'}", "jti",
            "{'jti':'x'}", "expires",
            "{'jti':'x','expires':1900000000}", "milliseconds")
        .forEach(
            (body, reason) ->
                assertThat(
                        http.call("POST", "/v1/revocations", body, bearer(ADMIN))
                            .error(400, "bad_request"))
                    .contains(reason));

    String early = Secured.token(user, "nbf", 8e9, "exp", 9e9);
    assertThat(revoke(http, early, ADMIN).json(200).get("expires").asLong())
        .isEqualTo(9_000_000_000_000L);
    revoke(http, Secured.token(user, "exp", 1), ADMIN).json(200);
  }

  @Test
  void revokingATokenThatWasRenewedLeavesItsSubscriptionsAlone() {
    String topic = secured.topic();
    secured.allow(user, "READ TOPIC " + topic, "READ GROUP " + user);
    String first = Secured.token(user, "n", 1);
    try (var client = new TestWebSocketClient(http, bearer(first))) {
      client.subscribe(topic, "'group':'" + user + "','from':'earliest'").expect("assigned");
      client.send("auth", "'token':'%s'", Secured.token(user)).expect("authenticated");

      revoke(http, first, ADMIN).json(200);
      http.produce(topic, "{'value':1}", bearer(ADMIN));

      client.take(1);
      client.send("commit", "'offsets':{'0':1}").expect("committed");
    }
  }

  /** Opens everything on {@code node} under a token without a jti, and returns that token. */
  private String assertEndsEverything(Secured node, TestHttpClient revoker) throws IOException {
    var web = new TestHttpClient(node.broker().httpPort());
    String token = Secured.token(user, "groups", user, "n", 1);
    String kept = Secured.token(user, "groups", user, "n", 2);
    RawClient.Named topic = node.raw("admin").topic(1);
    node.allow("Group:" + user, "READ TOPIC " + topic.name(), "WRITE TOPIC " + topic.name());
    String events = "/v1/topics/" + topic.name() + "/events";
    String[] console = {"Cookie", "millrace_token=" + token, "Millrace-Console", "1"};
    // In a cluster, one of the two nodes forwards its write.
    for (TestHttpClient each : List.of(web, revoker)) {
      RawClient.until(() -> each.get("/v1/topics/" + topic.name(), bearer(token)).status() == 200);
      each.produce(topic.name(), "{'value':1}", bearer(token));
    }
    Wire kafka = node.rawWithToken(token).wire();
    Wire keptKafka = node.rawWithToken(kept).wire();
    try (var socket = new TestWebSocketClient(web, bearer(token)).subscribe(topic.name(), "");
        Stream<String> stream =
            TestBroker.get(
                    web.client()
                        .sendAsync(
                            web.request("GET", events, null, console),
                            HttpResponse.BodyHandlers.ofLines()))
                .body()) {
      assertThat(web.get("/v1/session", console).json(200).get("user").asText()).isEqualTo(user);

      revoke(revoker, token, ADMIN).json(200);

      assertThat(socket.expectError("unauthorized").get("message").asText()).contains("revoked");
      assertThat(stream.toList()).anyMatch(line -> line.contains("revoked"));
    }
    assertThat(kafka.isHungUp()).isTrue();
    assertThat(web.get("/v1/session", console).json(200).get("user").isNull()).isTrue();
    assertThat(keptKafka.call(MetadataResponseData.class, new MetadataRequestData()).brokers())
        .isNotEmpty();
    web.get("/v1/topics", bearer(kept)).json(200);
    return token;
  }

  private static Secured node(Path folder, int id, List<Integer> ports) {
    return new Secured(
        new TestBroker(folder.resolve("node-" + id))
            .with("node", id)
            .with("cluster.port", ports.get(id - 1))
            .with(
                "cluster.members", "1@127.0.0.1:" + ports.get(0) + ",2@127.0.0.1:" + ports.get(1)));
  }

  private static void startBoth(Secured one, Secured two) throws Exception {
    var starting = CompletableFuture.runAsync(two::start, job -> new Thread(job).start());
    one.start();
    starting.get();
  }

  private static TestHttpClient.Response revoke(TestHttpClient at, String token, String caller) {
    return at.call("POST", "/v1/revocations", "{'token':'" + token + "'}", bearer(caller));
  }

  private static String[] bearer(String token) {
    return new String[] {"Authorization", "Bearer " + token};
  }
}
