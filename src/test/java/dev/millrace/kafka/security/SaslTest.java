package dev.millrace.kafka.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.RawClient;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import javax.security.sasl.SaslClient;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialDeletion;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SaslTest {
  @AutoClose static Secured secured;

  @BeforeAll
  static void start(@TempDir Path folder) {
    secured =
        new Secured(new TestBroker(folder).withEncodedBus().with("auth.max-failed-logins", 3))
            .start();
  }

  @Test
  void aWrongPasswordAndAnUnknownUserLookAlike() throws IOException {
    Wire known = secured.broker().wire();
    Wire unknown = secured.broker().wire();
    var wrong = Secured.logIn(known, secured.user(), "wrong");
    assertThat(wrong.errorCode()).isEqualTo(Errors.SASL_AUTHENTICATION_FAILED.code());
    assertThat(Secured.logIn(unknown, "nobody", "wrong")).isEqualTo(wrong);
    assertThat(known.isHungUp()).isTrue();
    assertThat(unknown.isHungUp()).isTrue();
    assertThat(saltAndIterations("nobody"))
        .isEqualTo(saltAndIterations("nobody"))
        .isNotEqualTo(saltAndIterations("nobody2"));
    assertThat(List.of(saltAndIterations("nobody"), saltAndIterations(secured.user())))
        .allSatisfy(text -> assertThat(text).matches("[0-9a-z]{22,26},i=4096"));
  }

  @Test
  void guessingIsCutOffForThatNameOnly() {
    String user = secured.user();
    List<CompletableFuture<String>> guesses =
        IntStream.range(0, 6)
            .mapToObj(
                n ->
                    CompletableFuture.supplyAsync(
                        () ->
                            Secured.logIn(secured.broker().wire(), user, "guess" + n)
                                .errorMessage(),
                        job -> new Thread(job).start()))
            .toList();
    assertThat(
            guesses.stream().map(CompletableFuture::join).filter(text -> text.contains("is wrong")))
        .hasSize(3);
    assertThat(
            Secured.logIn(secured.broker().wire(), user, Secured.passwordOf(user)).errorMessage())
        .contains("Too many logins");
    secured.raw(secured.user());
  }

  @Test
  void theFirstHandshakeVersionTakesHeaderlessTokens() throws IOException {
    String user = secured.user("a,b=c");
    Wire wire = secured.broker().wire();
    wire.call(SaslHandshakeResponseData.class, handshake("SCRAM-SHA-256"), 0);
    SaslClient scram = Secured.scram(user, Secured.passwordOf(user));
    for (byte[] token = scram.evaluateChallenge(new byte[0]); !scram.isComplete(); ) {
      wire.sendBytes(ByteBuffer.allocate(4 + token.length).putInt(token.length).put(token).array());
      token = scram.evaluateChallenge(wire.receiveFrame().array());
    }
    assertThat(wire.call(MetadataResponseData.class, new MetadataRequestData()).brokers())
        .hasSize(1);
  }

  @Test
  void plainIsNotOfferedInTheClear() throws IOException {
    Wire wire = secured.broker().wire();
    var response = wire.call(SaslHandshakeResponseData.class, handshake("PLAIN"));
    assertThat(response.errorCode()).isEqualTo(Errors.UNSUPPORTED_SASL_MECHANISM.code());
    assertThat(response.mechanisms())
        .containsExactly("SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER");
    assertThat(wire.isHungUp()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "n,,",
        "n,a=admin,n=someone,r=abc",
        "p=tls-unique,,n=admin,r=abc",
        "n,,m=x,n=admin,r=abc"
      })
  void aMalformedLoginFails(String message) {
    Wire wire = secured.broker().wire();
    wire.call(SaslHandshakeResponseData.class, handshake("SCRAM-SHA-512"));
    assertThat(Secured.send(wire, message.getBytes(UTF_8)).errorCode())
        .isEqualTo(Errors.SASL_AUTHENTICATION_FAILED.code());
  }

  @Test
  void aRecordedLoginDoesNotWorkTwice() throws IOException {
    SaslClient scram = Secured.scram("admin", Secured.ADMIN_PASSWORD);
    byte[] first = scram.evaluateChallenge(new byte[0]);
    Wire wire = secured.broker().wire();
    wire.call(SaslHandshakeResponseData.class, handshake("SCRAM-SHA-256"));
    byte[] last = scram.evaluateChallenge(Secured.send(wire, first).authBytes());
    assertThat(Secured.send(wire, last).errorCode()).isZero();

    Wire again = secured.broker().wire();
    again.call(SaslHandshakeResponseData.class, handshake("SCRAM-SHA-256"));
    Secured.send(again, first);
    assertThat(Secured.send(again, last).errorCode())
        .isEqualTo(Errors.SASL_AUTHENTICATION_FAILED.code());
  }

  @Test
  void aConnectionMayLogInAgainButNotAsAnother() {
    String user = secured.user();
    Wire wire = secured.raw(user).wire();
    assertThat(Secured.logIn(wire, user, Secured.passwordOf(user)).errorCode()).isZero();
    assertThat(Secured.logIn(wire, "admin", Secured.ADMIN_PASSWORD).errorMessage())
        .contains("cannot change its user");
  }

  @Test
  void removingAUserClosesTheirConnections() throws IOException {
    String user = secured.user();
    Wire wire = secured.raw(user).wire();
    secured.remove(user);
    assertThat(wire.isHungUp()).isTrue();
    secured.raw(secured.user(user));
  }

  @Test
  void aRequestUnderWayWhenItsUserIsRemovedGetsNoResponse() throws IOException {
    String user = secured.user();
    var topic = secured.raw("admin").topic(1);
    secured.allow(user, "READ TOPIC " + topic.name());
    Wire wire = secured.raw(user).wire();
    // Sent in one piece, so that the first response shows that the fetch has been read too.
    byte[] first = Wire.frame(new ApiVersionsRequestData(), 0, 1);
    var fetch = RawClient.fetching(topic, RawClient.fetchAt(0, 0)).setMinBytes(1);
    byte[] second = Wire.frame(fetch.setMaxWaitMs(10_000), 13, 2);
    wire.sendBytes(
        ByteBuffer.allocate(first.length + second.length).put(first).put(second).array());
    wire.receiveFrame();
    secured.remove(user);
    assertThat(wire.isHungUp()).isTrue();
  }

  @Test
  void aUserWhoRemovesItselfIsAnsweredFirst() throws IOException {
    String user = secured.user();
    secured.allow(user, "ALTER CLUSTER");
    Wire wire = secured.raw(user).wire();
    var request = new AlterUserScramCredentialsRequestData();
    for (ScramMechanism kind :
        List.of(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512)) {
      request
          .deletions()
          .add(new ScramCredentialDeletion().setName(user).setMechanism(kind.type()));
    }
    assertThat(wire.call(AlterUserScramCredentialsResponseData.class, request).results())
        .singleElement()
        .satisfies(result -> assertThat(result.errorCode()).isZero());
    assertThat(wire.isHungUp()).isTrue();
  }

  @Test
  void aLargeRequestBeforeLoginIsNotRead() throws IOException {
    Wire wire = secured.broker().wire();
    wire.sendBytes(ByteBuffer.allocate(4).putInt(65_537).array());
    assertThat(wire.isHungUp()).isTrue();
  }

  @Test
  void sessionsExpireAndLoginsTimeOut(@TempDir Path folder) throws IOException {
    try (var brief =
        new Secured(
                new TestBroker(folder)
                    .with("auth.reauthenticate-ms", 1)
                    .with("auth.timeout-ms", 1000))
            .start()) {
      Wire silent = brief.broker().wire();
      Wire wire = brief.broker().wire();
      assertThat(Secured.logIn(wire, "admin", Secured.ADMIN_PASSWORD).sessionLifetimeMs()).isOne();
      assertThat(silent.isHungUp()).isTrue();
      assertThat(
              wire.call(ApiVersionsResponseData.class, new ApiVersionsRequestData(), 0).errorCode())
          .isZero();
      wire.send(new MetadataRequestData(), 12);
      assertThat(wire.isHungUp()).isTrue();
    }
  }

  private static SaslHandshakeRequestData handshake(String mechanism) {
    return new SaslHandshakeRequestData().setMechanism(mechanism);
  }

  private static String saltAndIterations(String user) {
    Wire wire = secured.broker().wire();
    wire.call(SaslHandshakeResponseData.class, handshake("SCRAM-SHA-256"));
    String[] parts =
        new String(
                Secured.send(wire, ("n,,n=" + user + ",r=abc").getBytes(UTF_8)).authBytes(), UTF_8)
            .split(",", -1);
    return new String(Base64.getDecoder().decode(parts[1].substring(2)), UTF_8) + "," + parts[2];
  }
}
