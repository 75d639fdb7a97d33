package dev.millrace.registry;

import static dev.millrace.testing.RegistryApi.avro;
import static dev.millrace.testing.RegistryApi.avroRecord;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.testing.PipeApi;
import dev.millrace.testing.RegistryApi;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RegistryApiTest {
  private static final String A = "{'name':'a','type':'int'}";
  private static final String A_OPTIONAL = "{'name':'a','type':'int','default':0}";
  private static final String B = "{'name':'b','type':'int'}";
  private static final String B_OPTIONAL = "{'name':'b','type':'int','default':0}";

  private static TestBroker broker;
  private static RegistryApi api;

  /** Also the name of the test's records, so that its schemas are its own. */
  private String subject;

  private String versions;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).withEncodedBus().start();
    api = new RegistryApi(broker.httpPort());
    assertThat(api.get("/subjects").json()).isEmpty();
    assertThat(api.get("/config").text()).isEqualTo("{\"compatibilityLevel\":\"BACKWARD\"}");
    api.delete("/subjects/none").refusal(40401);
    assertThat(
            new PipeApi(broker.httpPort())
                .call("GET", "/v1/topics/__millrace_schemas", null)
                .status())
        .as("reading makes no topic")
        .isEqualTo(404);
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @BeforeEach
  void name() {
    subject = "s" + PipeApi.newName().replace("-", "");
    versions = "/subjects/" + subject + "/versions";
  }

  @Test
  void aSchemaHasOneIdWhateverItsLayoutOrSubject() {
    int id = api.register(subject, schema(A));
    ObjectNode spaced = avro(schema(A).get("schema").asText().replace(",", " ,\n"));

    assertThat(api.register(subject, spaced)).isEqualTo(id);
    assertThat(api.register(subject + "%2Fother", spaced)).isEqualTo(id);
    assertThat(api.get(versions).text()).isEqualTo("[1]");
    assertThat(api.get("/schemas/ids/" + id).json()).isEqualTo(schema(A));
    assertThat(api.get("/schemas/ids/" + id + "/subjects").json())
        .map(JsonNode::asText)
        .containsExactly(subject, subject + "/other");
    assertThat(api.get("/schemas?subjectPrefix=" + subject).json())
        .map(it -> it.get("id").asInt())
        .containsExactly(id, id);
    JsonNode found = api.post("/subjects/" + subject, spaced).json();
    assertThat(found).isEqualTo(schema(A).put("subject", subject).put("version", 1).put("id", id));
    assertThat(api.get(versions + "/latest").json()).isEqualTo(found);
    assertThat(api.get(versions + "/1/schema").text()).isEqualTo(schema(A).get("schema").asText());
  }

  @Test
  void eachMistakeHasConfluentsCode() {
    api.get(versions).refusal(40401);
    api.register(subject, schema(A));

    api.get(versions + "/2").refusal(40402);
    api.get(versions + "/0").refusal(42202);
    api.get("/schemas/ids/2147483647").refusal(40403);
    api.post("/subjects/" + subject, schema(B)).refusal(40403);
    api.post(versions, avro("{")).refusal(42201);
    api.post(versions, avro("'" + "x".repeat(1 << 20) + "'")).refusal(42201);
    api.post(versions, schema(A).put("schemaType", "XML")).refusal(42201);
    api.post(versions, schema(A, B_OPTIONAL).put("id", 77)).refusal(42205);
    api.get("/config/" + subject).refusal(40408);
    api.put("/config", "{'compatibility':'SOME'}").refusal(42203);
    api.put("/mode", "{'mode':'SOME'}").refusal(42204);
    api.get("/subjects/a%0Ab/versions").refusal(42208);
    api.get("/associations/resources/-/t").refusal(404);
    assertThat(api.post(versions, schema(A, B)).refusal(409))
        .contains("version 1", "the field b has no default");
  }

  /** Versions 1 and 2 are: a required; a with a default. */
  @ParameterizedTest
  @CsvSource({
    "NONE, true, true, true",
    "BACKWARD, false, true, true",
    "BACKWARD_TRANSITIVE, false, true, true",
    "FORWARD, true, true, false",
    "FORWARD_TRANSITIVE, true, false, false",
    "FULL, false, true, false",
    "FULL_TRANSITIVE, false, false, false"
  })
  void eachLevelLetsItsChangesPass(
      String level, boolean adding, boolean dropping, boolean widening) {
    api.register(subject, schema(A));
    api.register(subject, schema(A_OPTIONAL));
    api.put("/config/" + subject, "{'compatibility':'" + level + "'}").json();

    assertThat(List.of(schema(A, B), schema(), schema("{'name':'a','type':'long'}")))
        .map(
            it -> api.post("/compatibility" + versions, it).json().get("is_compatible").asBoolean())
        .containsExactly(adding, dropping, widening);
    assertThat(api.post(versions, schema()).status()).isEqualTo(dropping ? 200 : 409);
  }

  @Test
  void deletionTakesTwoStepsAndFreesNoId() {
    int first = api.register(subject, schema(A));
    int second = api.register(subject, schema(A, B_OPTIONAL));

    api.delete(versions + "/2?permanent=true").refusal(40407);
    assertThat(api.delete(versions + "/latest").text()).isEqualTo("2");
    api.delete(versions + "/2").refusal(40406);
    assertThat(api.get(versions).text()).isEqualTo("[1]");
    assertThat(api.get(versions + "?deleted=True").text()).isEqualTo("[1,2]");
    api.get("/schemas/ids/" + second).json();
    api.delete("/subjects/" + subject + "?permanent=true").refusal(40405);
    assertThat(api.delete("/subjects/" + subject).text()).isEqualTo("[1]");
    api.delete("/subjects/" + subject).refusal(40404);
    assertThat(api.delete("/subjects/" + subject + "?permanent=true").text()).isEqualTo("[1,2]");

    broker.restart();
    api = new RegistryApi(broker.httpPort());
    api.get("/schemas/ids/" + second).refusal(40403);
    assertThat(api.register(subject, schema(A_OPTIONAL))).isGreaterThan(second);
    assertThat(api.register(subject, schema(A))).isEqualTo(first);
    api.put("/mode/" + subject + "?force=true", "{'mode':'IMPORT'}").json();
    assertThat(api.post(versions, schema(B).put("id", second)).refusal(42205))
        .contains("or once did");
  }

  @Test
  void anImportKeepsIdsAndVersions() {
    int id = api.register(subject + "0", schema()) + 500;
    api.put("/mode/" + subject + "0", "{'mode':'IMPORT'}").refusal(42205);
    api.put("/mode/" + subject, "{'mode':'IMPORT'}").json();

    assertThat(api.register(subject, schema(B).put("id", id).put("version", 7))).isEqualTo(id);
    assertThat(api.register(subject, schema(A).put("id", id - 1).put("version", 3)))
        .isEqualTo(id - 1);
    api.post(versions, schema(A, B).put("id", id + 1).put("version", 3)).refusal(42205);
    api.post(versions, schema(A, B)).refusal(42205);
    api.put("/mode/" + subject, "{'mode':'READONLY'}").json();
    api.post(versions, schema(B_OPTIONAL)).refusal(42205);
    api.delete("/subjects/" + subject).refusal(42205);
    assertThat(api.register(subject, schema(B))).as("one that it has").isEqualTo(id);
    api.delete("/mode/" + subject).json();
    assertThat(api.register(subject, schema(B_OPTIONAL))).isEqualTo(id + 1);
    assertThat(api.get(versions).text()).isEqualTo("[3,7,8]");
  }

  @Test
  void whatASchemaRefersToCannotGo() {
    api.register(subject, schema(A));
    ObjectNode middle = referringTo(subject, "M" + subject);
    api.register("M" + subject, middle);
    int id = api.register("O" + subject, referringTo("M" + subject, "O" + subject));

    assertThat(api.get("/subjects/M" + subject + "/versions/1/referencedby").text())
        .isEqualTo("[" + id + "]");
    assertThat(api.get("/subjects/M" + subject + "/versions/1").json().get("schema"))
        .isEqualTo(middle.get("schema"));
    api.delete("/subjects/M" + subject).refusal(42206);
    api.delete("/subjects/O" + subject).json();
    api.delete("/subjects/M" + subject).json();
    api.delete("/subjects/M" + subject + "?permanent=true").refusal(42206);
    assertThat(api.post(versions, referringTo("none", "N")).refusal(42201)).contains("none");
  }

  @Test
  void ofRacingVersionsEachIsCheckedAgainstTheOneBeforeIt() {
    api.register(subject, schema());
    api.put("/config/" + subject, "{'compatibility':'FULL_TRANSITIVE'}").json();

    List<CompletableFuture<Integer>> racing =
        IntStream.range(0, 8)
            .mapToObj(
                size ->
                    "{'name':'f','default':null,'type':['null',{'type':'fixed','name':'F','size':"
                        + size
                        + "}]}")
            .map(
                field ->
                    CompletableFuture.supplyAsync(
                        () -> api.post(versions, schema(field)).status(),
                        task -> new Thread(task).start()))
            .toList();

    assertThat(racing).map(CompletableFuture::join).containsOnlyOnce(200).containsOnly(200, 409);
  }

  private ObjectNode schema(String... fields) {
    return avroRecord(subject, fields);
  }

  private static ObjectNode referringTo(String other, String name) {
    ObjectNode body = avroRecord(name, "{'name':'inner','type':'" + other + "'}");
    body.putArray("references")
        .addObject()
        .put("name", other)
        .put("subject", other)
        .put("version", -1);
    return body;
  }
}
