package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Cli;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** ACLs and super users that name a token's groups. */
class GroupAclTest {
  @AutoClose static Secured secured;
  private static TestHttpClient http;

  private final String team = Secured.newName("team");
  private final String topic = secured.topic();

  @BeforeAll
  static void start(@TempDir Path folder) {
    secured =
        new Secured(
                new TestBroker(folder)
                    .withEncodedBus()
                    .with("auth.super-users", "Group:root, boss")
                    .with("auth.jwt.groups-claim", "groups, realm_access.roles"))
            .start();
    http = new TestHttpClient(secured.broker().httpPort());
  }

  @Test
  void aDenialForAnyGroupOrTheUserBeatsWhatAGroupIsAllowed() {
    secured.allow("Group:" + team, "READ TOPIC " + topic);
    secured.deny("Group:interns", "READ TOPIC " + topic);
    secured.deny("bob", "READ TOPIC " + topic);

    assertThat(read("ann", "groups", List.of("other", team))).isEqualTo(200);
    assertThat(read("ann", "realm_access", Map.of("roles", List.of(team)))).isEqualTo(200);
    assertThat(read("ann")).isEqualTo(403);
    assertThat(read("ann", "groups", team, "realm_access", Map.of("roles", List.of("interns"))))
        .isEqualTo(403);
    assertThat(read("bob", "groups", team)).isEqualTo(403);
    assertThat(read("ann", "groups", team, "filters", Map.of())).isEqualTo(403);
  }

  @Test
  void aGroupIsNeverTakenForAUserNorAUserForAGroup() {
    secured.allow("Group:" + team, "READ TOPIC " + topic);
    secured.allow("carl", "READ TOPIC " + topic);

    assertThat(Stream.of(team, "Group:" + team, "root", "Group:root").map(this::read))
        .containsOnly(403);
    assertThat(read("ann", "groups", List.of("carl", "User:carl", "boss", "admin", "*")))
        .isEqualTo(403);
    assertThat(read("ann", "groups", "root")).isEqualTo(200);
  }

  @Test
  void theCommandLineKeepsThemApartToo() {
    var cli =
        new Cli(secured.broker().bootstrap()).variable("MILLRACE_TOKEN", Secured.token("admin"));

    cli.run("acl", "allow", "User:Group:" + team, "read", "--topic", topic).ok();
    assertThat(read("ann", "groups", team)).isEqualTo(403);
    var added = cli.run("acl", "allow", "Group:" + team, "read", "--topic", topic, "--json").ok();

    assertThat(added.array().getJsonObject(0).getString("user")).isEqualTo("Group:" + team);
    assertThat(read("ann", "groups", team)).isEqualTo(200);
  }

  @Test
  void aSubscriptionHasTheGroupsOfItsNewestToken() {
    secured.allow("Group:" + team, "READ TOPIC " + topic, "READ GROUP " + team);
    try (var client = new TestWebSocketClient(http, bearer("ann", "groups", team))) {
      client.subscribe(topic, "'group':'" + team + "'").expect("assigned");
      client
          .send("auth", "'token':'%s'", Secured.token("ann", "groups", List.of(team, "leavers")))
          .expect("authenticated");

      secured.deny("Group:leavers", "READ GROUP " + team);

      client.expectError("forbidden");
    }
  }

  @Test
  void aPipeRunsByItsMakersGroupsAlsoAfterARestartUntilTheyLoseTheRight(@TempDir Path folder) {
    try (var own = new Secured(new TestBroker(folder).withEncodedBus()).start()) {
      own.topic("from");
      own.topic("to");
      own.allow("Group:ops", "ALTER CLUSTER", "READ TOPIC from", "WRITE TOPIC to");
      String token = Secured.token("ann", "groups", "ops");
      var before = new TestHttpClient(own.broker().httpPort());
      String pipe = "{'name':'p','from':{'topic':'from'},'to':{'topic':'to'}}";
      before.call("POST", "/v1/pipes", pipe, "Authorization", "Bearer " + token).json(201);
      before
          .call("POST", "/v1/revocations", "{'token':'" + token + "'}", bearer("admin"))
          .json(200);

      own.broker().restart();

      var after = new TestHttpClient(own.broker().httpPort());
      after.produce("from", "{'value':'passed'}", bearer("admin"));
      RawClient.until(
          () ->
              after
                  .get("/v1/topics/to/records?from=earliest", bearer("admin"))
                  .response()
                  .body()
                  .contains("passed"));
      new Cli(own.broker().bootstrap())
          .variable("MILLRACE_TOKEN", Secured.token("admin"))
          .run("acl", "remove", "Group:ops", "--topic", "to")
          .ok();
      after.produce("from", "{'value':'held'}", bearer("admin"));
      RawClient.until(
          () -> after.get("/v1/pipes/p", bearer("admin")).response().body().contains("no right"));
    }
  }

  private int read(String user, Object... claims) {
    return http.get("/v1/topics/" + topic + "/records", bearer(user, claims)).status();
  }

  private static String[] bearer(String user, Object... claims) {
    return new String[] {"Authorization", "Bearer " + Secured.token(user, claims)};
  }
}
