package dev.millrace.registry;

import static dev.millrace.testing.RegistryApi.avro;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.testing.AuditReader;
import dev.millrace.testing.RegistryApi;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.web.registry.RegistryRoutes;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RegistryAccessTest {
  /** What any user who has logged in may read, and the lists that show each only its own. */
  private static final List<String> OPEN =
      List.of("/subjects", "/schemas", "/schemas/types", "/contexts", "/config", "/mode");

  private static Secured secured;
  private static RegistryApi admin;
  private static int secretId;

  @BeforeAll
  static void start(@TempDir Path folder) {
    secured = new Secured(new TestBroker(folder)).start();
    admin = as("admin", Secured.ADMIN_PASSWORD);
    secretId = admin.register("secret-value", avro("'long'"));
  }

  @AfterAll
  static void stop() {
    secured.close();
  }

  @Test
  void everyRouteRefusesNobodyAndAStranger() {
    RegistryApi stranger = as(secured.user());
    var nobody = new RegistryApi(admin.port());
    for (RegistryRoutes.Route route : RegistryRoutes.ALL) {
      String method = route.method().name();
      String path =
          route
              .path()
              .replace(":subject", "secret-value")
              .replace(":version", "1")
              .replace(":id", "" + secretId);
      String body =
          method.equals("POST")
              ? avro("'long'").toString()
              : path.startsWith("/mode") ? "{\"mode\":\"READONLY\"}" : "{}";

      nobody.call(method, path, body).refusal(40101);
      RegistryApi.Reply reply = stranger.call(method, path, body);
      if (method.equals("GET") && OPEN.contains(path)) {
        assertThat(reply.json().toString()).doesNotContain("secret");
      } else if (path.startsWith("/schemas/ids")) {
        assertThat(reply.refusal(40301)).doesNotContain("secret");
      } else {
        reply.refusal(40301);
      }
    }
    as("admin", "not the password").get("/subjects").refusal(40101);
  }

  @Test
  void aMalformedLoginIsRefusedAndRecorded() {
    new RegistryApi(admin.port(), "Basic hunter2!").get("/subjects").refusal(40101);

    var audit = new AuditReader(secured.broker().consumer(secured.settings("admin")));
    assertThat(audit.next("null login.password cluster refused").encode())
        .contains("USER:PASSWORD")
        .doesNotContain("hunter2");
  }

  @Test
  void aTopicsWriterAddsVersionsAndNoMore() {
    String user = secured.user();
    secured.allow(user, "WRITE TOPIC orders");
    var audit =
        new AuditReader(
            secured
                .broker()
                .consumer(secured.settings("SCRAM-SHA-256", "admin", Secured.ADMIN_PASSWORD)));
    RegistryApi writer = as(user);

    int id = writer.register("orders-value", avro("'int'"));
    assertThat(writer.register("orders-key", avro("'long'"))).isEqualTo(secretId);
    assertThat(writer.get("/schemas/ids/" + secretId + "/subjects").json())
        .map(JsonNode::asText)
        .containsExactly("orders-key");
    writer.delete("/subjects/orders-value").refusal(40301);
    writer.put("/config/orders-value", "{'compatibility':'NONE'}").refusal(40301);
    writer.post("/subjects/orders-value/versions", avro("'long'").put("id", 900)).refusal(40301);
    ObjectNode referring = avro("'long'");
    referring
        .putArray("references")
        .addObject()
        .put("name", "s")
        .put("subject", "secret-value")
        .put("version", 1);
    writer.post("/subjects/orders-value/versions", referring).refusal(40301);
    var endUser =
        new RegistryApi(
            admin.port(), "Bearer " + Secured.token("ann", "filters", Map.of("orders", "true")));
    endUser.post("/subjects/orders-value/versions", avro("'long'")).refusal(40301);

    assertThat(
            audit.upTo(
                entry ->
                    entry.getString("action").equals("schema.delete")
                        && user.equals(entry.getString("user"))))
        .filteredOn(entry -> "subject:orders-value".equals(entry.getString("resource")))
        .satisfiesExactly(
            added -> assertThat(added.getJsonObject("detail").getInteger("id")).isEqualTo(id),
            refused -> assertThat(refused.getBoolean("allowed")).isFalse());
  }

  private static RegistryApi as(String user) {
    return as(user, Secured.passwordOf(user));
  }

  private static RegistryApi as(String user, String password) {
    String login = Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    return new RegistryApi(secured.broker().httpPort(), "Basic " + login);
  }
}
