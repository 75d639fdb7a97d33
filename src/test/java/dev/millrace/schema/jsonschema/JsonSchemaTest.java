package dev.millrace.schema.jsonschema;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.json.JsonValue;
import dev.millrace.schema.InvalidSchemaException;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaType;
import dev.millrace.schema.parse.SchemaParser;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonSchemaTest {
  /** The first allows less than the second, which the problem of reading it the other way names. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          {'type':'integer'} | {'type':'number'} | the value is "integer", and the writer's may be number
          {'type':'string'} | {'type':['string','null']} | may be null
          {'type':'string'} | {'oneOf':[{'type':'null'},{'type':'string'}]} | may be null
          {'enum':['a']} | {'enum':['a','b']} | lacks the writer's values ["b"]
          {'const':1} | {'type':'integer'} | lists its values
          {'exclusiveMinimum':0} | {'minimum':0} | a stricter minimum
          {'maxLength':3,'minLength':0} | {'maxLength':4} | a stricter maxLength
          {'multipleOf':0.2} | {'multipleOf':0.1} | multipleOf
          {'pattern':'a'} | {} | another pattern
          {'not':{'const':1}} | true | another not
          {'items':{'type':'integer'}} | {'items':{'type':'number'}} | the field [] is
          {'items':[{'const':1}],'additionalItems':false} | {'items':[{'const':1}]} | the field [] is not allowed
          {'properties':{'a':{'type':'string'}}} | {} | the field a is new, and the writer may have any value
          {'additionalProperties':false} | {'properties':{'a':{}},'additionalProperties':false} | the field a is not allowed
          {'required':['a']} | {} | the field a is required
          {'allOf':[{'required':['a']},{'required':['b']}]} | {'required':['b']} | the field a is required
          {'properties':{'n':{'$ref':'#'},'v':{'type':'integer'}}} | {'properties':{'n':{'$ref':'#'},'v':{'type':'number'}}} | the field v is
          """)
  void aReaderMustAllowAllThatTheWriterDoes(String narrow, String wide, String problem) {
    assertThat(parse(wide).problemsReading(parse(narrow))).isEmpty();
    assertThat(parse(narrow).problemsReading(parse(narrow))).isEmpty();
    assertThat(parse(narrow).problemsReading(parse(wide))).anyMatch(it -> it.contains(problem));
  }

  @Test
  void aPropertyWithADefaultMayBecomeRequired() {
    ParsedSchema reader = parse("{'properties':{'a':{'default':1}},'required':['a']}");

    assertThat(reader.problemsReading(parse("{'additionalProperties':false}"))).isEmpty();
  }

  @Test
  void whatDoesNotFitIsRefusedByItsPathThroughAReference() throws Exception {
    var item =
        new SchemaSource.Import(
            "item.json", "{\"properties\":{\"n\":{\"maximum\":9007199254740992}},\"x-own\":1}");
    ParsedSchema schema =
        parse(
            "{'$schema':'https://json-schema.org/draft/2020-12/schema','$id':'https://example.com/a/order.json','properties':{'lines':{'items':{'$ref':'item.json'}}}}",
            item);

    assertThat(encode(schema, "{'lines':[{'n':1.10}]}")).isEqualTo("{\"lines\":[{\"n\":1.10}]}");
    assertThatThrownBy(() -> encode(schema, "{'lines':[{},{'n':9007199254740993}]}"))
        .hasMessageContaining("value.lines[1].n does not fit");
    ParsedSchema.Decoded stored = schema.decode("{\"lines\":\n[{\"n\":1e99}]}".getBytes(UTF_8), 0);
    assertThat(new String(stored.json(), UTF_8)).doesNotContain("\n");
    assertThatThrownBy(() -> schema.validate(stored)).hasMessageContaining("$.lines[0].n");
    assertThatThrownBy(() -> schema.decode("{".getBytes(UTF_8), 0))
        .hasMessageContaining("not JSON");
  }

  @Test
  void nothingIsFetched() throws Exception {
    try (var server = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
      String url = "http://127.0.0.1:" + server.getLocalPort() + "/a.json";
      for (String schema :
          List.of(
              "{'$ref':'" + url + "'}",
              "{'$schema':'" + url + "'}",
              "{'$ref':'classpath:web/openapi.json'}")) {
        assertThatThrownBy(() -> parse(schema))
            .as(schema)
            .isInstanceOf(InvalidSchemaException.class);
      }
      server.setSoTimeout(1);
      assertThatThrownBy(server::accept).isInstanceOf(SocketTimeoutException.class);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "[] | an object",
        "{'type':'text'} | $.type",
        "{'pattern':'('} | nclosed",
        "{'$ref':'#/no'} | /no"
      })
  void aWrongSchemaIsRefusedWithTheReason(String schema, String reason) {
    assertThatThrownBy(() -> parse(schema))
        .isInstanceOf(InvalidSchemaException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void workWithoutEndIsCutShort() {
    String doubling =
        IntStream.range(0, 40)
            .mapToObj(
                n ->
                    "'d%d':{'allOf':[{'$ref':'#/definitions/d%2$d'},{'$ref':'#/definitions/d%2$d'}]},"
                        .formatted(n, n + 1))
            .collect(
                Collectors.joining(
                    "", "{'$ref':'#/definitions/d0','definitions':{", "'d40':{'type':'string'}}}"));

    for (String schema : List.of(doubling, "{'pattern':'^(.*a){20}b'}", "{'$ref':'#'}")) {
      assertThatThrownBy(() -> encode(parse(schema), "'" + "a".repeat(40) + "'"))
          .as(schema)
          .hasMessageContaining("too much work");
    }
  }

  private static ParsedSchema parse(String schema, SchemaSource.Import... imports) {
    return SchemaParser.parse(
        new SchemaSource(SchemaType.JSON, schema.replace('\'', '"'), List.of(imports)), true);
  }

  private static String encode(ParsedSchema schema, String json) {
    return new String(
        schema.encode(JsonValue.parse(json.replace('\'', '"').getBytes(UTF_8), "value"), null),
        UTF_8);
  }
}
