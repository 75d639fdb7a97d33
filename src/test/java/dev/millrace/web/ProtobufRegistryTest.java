package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import dev.millrace.testing.RegistryApi;
import java.util.Base64;
import org.junit.jupiter.api.Test;

/** Protobuf's two forms in the registry, and its records on the web. */
class ProtobufRegistryTest extends WebTestBase {
  private static final String TEXT =
      "syntax = 'proto3'; package shop; message Other {} message Order { uint32 count = 1; }";

  @Test
  void aSchemaIsStoredAsTextAndServedInEitherForm() throws Exception {
    var registry = new RegistryApi(broker.httpPort());
    int id = registry.register("forms", protobuf(TEXT));

    String serialized =
        registry.get("/schemas/ids/" + id + "?format=serialized").json().get("schema").asText();

    assertThat(FileDescriptorProto.parseFrom(Base64.getDecoder().decode(serialized)).getPackage())
        .isEqualTo("shop");
    assertThat(registry.get("/schemas/ids/" + id + "/schema").text())
        .contains("message Order {\n  uint32 count = 1;");
    assertThat(registry.get("/schemas/ids/" + id + "/schema?format=serialized").text())
        .isEqualTo(serialized);
    assertThat(registry.get("/subjects/forms/versions/1/schema?format=serialized").text())
        .isEqualTo(serialized);
    assertThat(
            new JsonNode[] {
              registry.get("/subjects/forms/versions/latest?format=serialized").json(),
              registry.get("/schemas?subjectPrefix=forms&format=serialized").json().get(0),
              registry.post("/subjects/forms?format=serialized", protobuf(TEXT)).json(),
              registry.post("/subjects/forms", protobuf(serialized)).json(),
              registry.post("/subjects/forms/versions", protobuf(serialized)).json()
            })
        .allSatisfy(
            found -> {
              assertThat(found.get("id").asInt()).isEqualTo(id);
              assertThat(found.get("schema").asText()).isEqualTo(serialized);
            });
    assertThat(
            registry
                .post("/subjects/forms/versions", protobuf(TEXT.replace("uint32", "string")))
                .refusal(409))
        .contains("shop.Order.count");
  }

  @Test
  void aFilterSeesAFieldThatHasItsDefault() {
    String topic = broker.topic(1);
    int id = new RegistryApi(broker.httpPort()).register(topic + "-value", protobuf(TEXT));
    String schema = "'schema':{'id':" + id + ",'message':'Order'}";

    http.produce(topic, "{'value':{'count':1}," + schema + "},{'value':{}," + schema + "}");

    JsonNode record =
        client().subscribe(topic, "'from':'earliest','filter':'value.count == 0'").take(1).get(0);
    assertThat(record.get("value")).isEqualTo(TestJson.of("{'count':0}"));
    assertThat(record.get("schema"))
        .isEqualTo(TestJson.of("{'id':%d,'type':'PROTOBUF','message':'shop.Order'}", id));
  }

  private static JsonNode protobuf(String text) {
    return JsonNodeFactory.instance.objectNode().put("schemaType", "PROTOBUF").put("schema", text);
  }
}
