package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.web.TestHttpClient.Response;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The routes for rights, users, sessions and ACLs. */
class AccessRoutesTest {
  @AutoClose static Secured secured;
  private static TestHttpClient http;

  @BeforeAll
  static void start(@TempDir Path folder) {
    secured = new Secured(new TestBroker(folder)).start();
    http = new TestHttpClient(secured.broker().httpPort());
  }

  @Test
  void rightsAreTheAuthorizers() {
    secured.allow("kim", "READ TOPIC shop.*", "DELETE GROUP billing");
    secured.allow("lee", "CREATE CLUSTER");

    assertThat(rightsOf(Secured.token("kim")))
        .isEqualTo(
            TestJson.parse(
                TestJson.text(
                    "{'cluster':[],'anyTopic':['read','describe'],'anyGroup':['delete','describe'],"
                        + "'topics':{'shop.a':['read','describe'],'b':[]},'groups':{'billing':['delete','describe']}}")));
    JsonNode creator = rightsOf(Secured.token("lee"));
    assertThat(List.of(creator.get("anyTopic"), creator.at("/topics/b")))
        .allMatch(it -> it.toString().equals("[\"create\"]"));
    JsonNode filtered = rightsOf(Secured.token("admin", "filters", Map.of("b", "true")));
    assertThat(filtered.get("cluster")).isEmpty();
    assertThat(filtered.at("/topics/b")).hasToString("[\"read\",\"write\",\"describe\"]");
    assertThat(asAdmin("GET", "/v1/rights?topics=b", null).error(400, "bad_request"))
        .contains("topics");
  }

  @Test
  void aUserMadeHereLogsInEverywhereUntilRemoved() {
    asAdmin("POST", "/v1/users", "{'name':'a/b c','password':'first pässword'}").json(201);
    asAdmin("POST", "/v1/users", "{'name':'a/b c','password':'taken over'}")
        .error(409, "user_exists");
    assertThat(asAdmin("GET", "/v1/users", null).json(200).findValuesAsText("name"))
        .contains("a/b c");
    String session = logIn("a/b c", "first pässword").header("Set-Cookie").split(";", 2)[0];

    assertThat(asAdmin("PATCH", "/v1/users/a%2Fb%20c", "{'password':'second one'}").status())
        .isEqualTo(204);
    http.get("/v1/topics", "Cookie", session).error(401, "unauthorized");
    logIn("a/b c", "first pässword").error(401, "unauthorized");
    for (String mechanism : List.of("SCRAM-SHA-256", "SCRAM-SHA-512")) {
      try (Admin client = Admin.create(secured.settings(mechanism, "a/b c", "second one"))) {
        assertThat(TestBroker.get(client.describeCluster().nodes())).hasSize(1);
      }
    }

    assertThat(asAdmin("DELETE", "/v1/users/a%2Fb%20c", null).status()).isEqualTo(204);
    logIn("a/b c", "second one").error(401, "unauthorized");
    asAdmin("DELETE", "/v1/users/a%2Fb%20c", null).error(404, "unknown_user");
    asAdmin("PATCH", "/v1/users/a%2Fb%20c", "{'password':'a third one'}")
        .error(404, "unknown_user");
  }

  @Test
  void oneUsersSessionsAreListedAndEnded() {
    String user = secured.user();
    String other = secured.user();
    List<String> cookies =
        List.of(user, user, other).stream()
            .map(
                name -> logIn(name, Secured.passwordOf(name)).header("Set-Cookie").split(";", 2)[0])
            .toList();
    assertThat(asAdmin("GET", "/v1/sessions", null).json(200).get("users"))
        .filteredOn(open -> open.get("user").asText().equals(user))
        .extracting(open -> open.get("sessions").asInt())
        .containsExactly(2);

    assertThat(asAdmin("DELETE", "/v1/sessions/" + user, null).status()).isEqualTo(204);
    assertThat(cookies)
        .map(cookie -> http.get("/v1/topics", "Cookie", cookie).status())
        .containsExactly(401, 401, 200);

    String revocation = "{'token':'" + cookies.get(2).split("=", 2)[1] + "'}";
    http.call(
            "POST", "/v1/revocations", revocation, "Authorization", "Bearer " + Secured.token(user))
        .error(403, "forbidden");
    asAdmin("POST", "/v1/revocations", revocation).json(200);
    http.get("/v1/topics", "Cookie", cookies.get(2)).error(401, "unauthorized");
  }

  @Test
  void anAclIsKafkasAndOnlyTheOneNamedIsRemoved() {
    String acl =
        "{'user':'max','permission':'allow','operation':'describe-configs','resource':'topic','name':'a','prefix':%s}";
    asAdmin("POST", "/v1/acls", acl.formatted(false)).json(201);
    JsonNode prefixed = asAdmin("POST", "/v1/acls", acl.formatted(true)).json(201);
    asAdmin("POST", "/v1/acls", acl.formatted(true)).json(200);
    String literal =
        "/v1/acls?user=max&permission=allow&operation=describe-configs&resource=topic&name=a";

    assertThat(asAdmin("DELETE", "/v1/acls?user=max", null).error(400, "bad_request"))
        .contains("needs its");
    assertThat(asAdmin("DELETE", literal, null).status()).isEqualTo(204);
    asAdmin("DELETE", literal, null).error(404, "unknown_acl");
    assertThat(asAdmin("GET", "/v1/acls", null).json(200).get("acls")).contains(prefixed);
    assertThat(TestBroker.get(secured.admin().describeAcls(AclBindingFilter.ANY).values()))
        .filteredOn(binding -> binding.entry().principal().equals("User:max"))
        .isEqualTo(Secured.bindings("max", "DESCRIBE_CONFIGS TOPIC a*"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          users | 'name':'n','password':'hunter2'                  | at least 8 characters
          users | 'name':'n','password':hunter2hunter2             | Send {
          users | 'name':'admin','password':'hunter2hunter2'       | auth.admin-password
          users | 'name':'provider:n','password':'hunter2hunter2'  | identity provider
          users | 'name':'','password':'hunter2hunter2'            | 1 to 255 bytes
          acls  | 'operation':'write','resource':'group','name':'g' | means nothing for a group
          acls  | 'operation':'reed','resource':'topic','name':'t' | there are all, read
          acls  | 'operation':'read','resource':'topic','name':'t*' | only alone
          acls  | 'operation':'read','resource':'topic'            | needs its name
          acls  | 'operation':'all','resource':'cluster','host':'x' | IP address
          acls  | 'operation':'all','resource':'cluster','hots':'x' | unknown field
          """)
  void badInputIsRefusedWithItsCause(String route, String fields, String cause) {
    String body = (route.equals("acls") ? "{'user':'u','permission':'deny'," : "{") + fields + "}";

    assertThat(asAdmin("POST", "/v1/" + route, body).error(400, "bad_request"))
        .contains(cause)
        .doesNotContain("hunter2");
  }

  private static JsonNode rightsOf(String token) {
    String query = "?topics=" + encode("[\"shop.a\",\"b\"]") + "&groups=" + encode("[\"billing\"]");
    return http.get("/v1/rights" + query, "Authorization", "Bearer " + token).json(200);
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8);
  }

  private static Response logIn(String user, String password) {
    return http.call(
        "POST", "/v1/session", "{'user':'%s','password':'%s'}".formatted(user, password));
  }

  private static Response asAdmin(String method, String path, String body) {
    return http.call(method, path, body, "Authorization", "Bearer " + Secured.token("admin"));
  }
}
