package dev.millrace.kafka.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.testing.AuditReader;
import dev.millrace.testing.Batches;
import dev.millrace.testing.Cli;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tokens on the Kafka port. */
class OAuthBearerTest {
  private static final short DENIED = Errors.TOPIC_AUTHORIZATION_FAILED.code();

  @AutoClose static Secured secured;
  private static RawClient admin;
  private static AuditReader trail;

  private final String user = Secured.newName("user");
  private final RawClient.Named topic = admin.topic(1, "cleanup.policy", "compact");

  @BeforeAll
  static void start(@TempDir Path folder) {
    secured = new Secured(new TestBroker(folder).with("audit.summary-ms", 0)).start();
    admin = secured.raw("admin");
    trail = new AuditReader(secured.broker().consumer(secured.settings("admin")));
  }

  @Test
  void aSessionLastsAsLongAsItsTokenAndItsLoginIsRecorded() {
    Wire wire = secured.broker().wire();

    assertThat(Secured.logIn(wire, Secured.token(user)).sessionLifetimeMs())
        .isBetween(3_000_000L, 3_600_001L);
    assertThat(Secured.logIn(wire, Secured.token(user, "exp", 1e12)).sessionLifetimeMs())
        .isEqualTo(Duration.ofDays(365).toMillis());
    trail.next(user + " login.token cluster done");
  }

  @Test
  void aRefusedTokenGetsAChallengeAndThenTheReason() throws IOException {
    Wire wire = handshake();
    String token = Secured.token(user, "aud", "shop");

    var challenge = Secured.send(wire, ("n,,\1auth=Bearer " + token + "\1\1").getBytes(UTF_8));
    assertThat(new String(challenge.authBytes(), UTF_8))
        .isEqualTo("{\"status\":\"invalid_token\"}");
    // Even a good token does not restart a login that has failed.
    var end =
        Secured.send(wire, ("n,,\1auth=Bearer " + Secured.token(user) + "\1\1").getBytes(UTF_8));

    assertThat(end.errorCode()).isEqualTo(Errors.SASL_AUTHENTICATION_FAILED.code());
    assertThat(end.errorMessage()).contains("audience").doesNotContain(token);
    assertThat(wire.isHungUp()).isTrue();
    assertThat(trail.upTo(entry -> entry.encode().contains("audience")))
        .last()
        .extracting(AuditReader::summary)
        .isEqualTo("null login.token cluster refused");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "n,a=USER,\1host=h\1auth=bearer  TOKEN\1trace=a=b\1\1 ok",
        "n,a=admin,\1auth=Bearer TOKEN\1\1 as another",
        "p=tls-unique,,\1auth=Bearer TOKEN\1\1 expects",
        "n,,\1auth=Basic TOKEN\1\1 expects",
        "n,,\1noauth=Bearer TOKEN\1\1 expects",
        "n,,\1auth=Bearer TOKEN\1 expects",
        "\1 expects"
      })
  void onlyTheMessageOfTheStandardLogsIn(String example) {
    int end = example.lastIndexOf('\1') + 1;
    String message =
        example.substring(0, end).replace("USER", user).replace("TOKEN", Secured.token(user));
    Wire wire = handshake();

    boolean isChallenged = Secured.send(wire, message.getBytes(UTF_8)).authBytes().length > 0;

    assertThat(isChallenged ? Secured.send(wire, new byte[] {1}).errorMessage() : " ok")
        .contains(example.substring(end));
  }

  @Test
  void aNewTokenCannotChangeTheUser() throws IOException {
    Wire wire = secured.rawWithToken(Secured.token(user)).wire();

    assertThat(Secured.logIn(wire, Secured.token("admin")).errorMessage())
        .contains("change its user");
    assertThat(wire.isHungUp()).isTrue();
  }

  @Test
  void anExpiryClosesIdleConnectionsAndWaitingFetchesButNotRenewedOnes() throws IOException {
    secured.allow(user, "READ TOPIC " + topic.name());
    String brief = Secured.token(user, "exp", System.currentTimeMillis() / 1000.0 + 2);
    RawClient renewed = secured.rawWithToken(brief);
    Wire idle = secured.rawWithToken(brief).wire();
    Wire waiting = secured.rawWithToken(brief).wire();
    assertThat(Secured.logIn(renewed.wire(), Secured.token(user)).errorCode()).isZero();

    waiting.send(
        RawClient.fetching(topic, RawClient.fetchAt(0, 0)).setMinBytes(1).setMaxWaitMs(600_000),
        13);

    assertThat(waiting.isHungUp()).isTrue();
    assertThat(idle.isHungUp()).isTrue();
    assertThat(renewed.fetch(topic, 0, 0).errorCode()).isZero();
  }

  @Test
  void aTokenWithFiltersReadsByNoCallAndKeepsItsOtherLimits() {
    var all = Map.of(topic.name(), "true");
    String token = Secured.token("admin", "filters", all, "consumer_groups", List.of("own"));
    RawClient client = secured.rawWithToken(token);
    Wire wire = client.wire();
    String named = "{'topic':'" + topic.name() + "'";

    assertThat(client.fetch(topic, 0, 0).errorCode()).isEqualTo(DENIED);
    assertThat(
            Stream.of(
                wire.call(ApiType.GET_KEY, named + ",'keyBase64':'YQ==','waitMs':5000}"),
                wire.call(ApiType.OPEN_VIEW, named + "}"),
                wire.call(ApiType.PROBE_READ, named + ",'partition':0,'offset':0}")))
        .allSatisfy(answer -> assertThat(answer.getString("message")).contains("has filters"));
    assertThat(wire.call(ApiType.BALANCE, "{}").getString("message")).contains("has filters");
    assertThat(client.produce(admin.topic(1), 0, Batches.of("written")).errorCode()).isZero();
    assertThat(heartbeatError(wire, "own")).isNotEqualTo(Errors.GROUP_AUTHORIZATION_FAILED.code());
    assertThat(heartbeatError(wire, "other")).isEqualTo(Errors.GROUP_AUTHORIZATION_FAILED.code());
  }

  @Test
  void aViewGoesOnUnderTheNewTokenAndEndsIfThatMayNotRead() {
    secured.allow("Group:" + user, "READ TOPIC " + topic.name());
    String first = Secured.token(user, "groups", user, "jti", "first of " + user);
    Wire wire = secured.rawWithToken(first).wire();
    assertThat(
            wire.call(ApiType.OPEN_VIEW, "{'topic':'" + topic.name() + "'}").getString("message"))
        .isNull();

    Secured.logIn(wire, Secured.token(user, "groups", user));
    assertThat(
            admin.wire().call(ApiType.REVOKE_TOKEN, "{'token':'" + first + "'}").getLong("expires"))
        .isPositive();
    assertThat(wire.call(ApiType.FETCH_VIEW, "{'waitMs':1}").getString("message")).isNull();

    Secured.logIn(
        wire, Secured.token(user, "groups", user, "filters", Map.of(topic.name(), "true")));
    assertThat(wire.call(ApiType.FETCH_VIEW, "{'waitMs':1}").getInteger("error")).isEqualTo(DENIED);
  }

  @Test
  void theCommandLineLogsInWithATokenFromAFileOrAVariable(@TempDir Path folder) throws IOException {
    var cli =
        new Cli(secured.broker().bootstrap()).variable("MILLRACE_AUTH_JWT_SECRET", Secured.SECRET);
    secured.allow("Group:" + user, "DESCRIBE TOPIC " + topic.name());
    String token = cli.run("token", user, "--member-of", user).ok().out();
    String file = Files.writeString(folder.resolve("token"), token).toString();

    assertThat(cli.run("topic", "list", "--token-file", file).ok().out()).contains(topic.name());
    cli.variable("MILLRACE_TOKEN", token).input(token).run("token", "revoke", "-").ok();
    assertThat(cli.run("topic", "list").failure()).contains("with the token", "was revoked");
    assertThat(cli.run("token", "revoke", "--jti", "x").wrongCall()).contains("--expires");
    cli.variable("MILLRACE_TOKEN", Secured.token("admin"))
        .run("token", "revoke", "--jti", user, "--expires", "1h")
        .ok();
    assertThat(
            Secured.logIn(secured.broker().wire(), Secured.token("bob", "jti", user))
                .errorMessage())
        .contains("was revoked");
  }

  private static short heartbeatError(Wire wire, String group) {
    return wire.call(HeartbeatResponseData.class, new HeartbeatRequestData().setGroupId(group))
        .errorCode();
  }

  private static Wire handshake() {
    Wire wire = secured.broker().wire();
    wire.call(
        SaslHandshakeResponseData.class,
        new SaslHandshakeRequestData().setMechanism("OAUTHBEARER"));
    return wire;
  }
}
