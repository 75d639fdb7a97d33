package dev.millrace.schema.protobuf;

import static dev.millrace.schema.protobuf.Protos.PROTO3;
import static dev.millrace.schema.protobuf.Protos.base64;
import static dev.millrace.schema.protobuf.Protos.descriptorOf;
import static dev.millrace.schema.protobuf.Protos.parse;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.DescriptorProtos;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Message;
import dev.millrace.schema.InvalidSchemaException;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaType;
import dev.millrace.schema.parse.SchemaParser;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProtobufTextTest {
  /** The registry stores this form, and ids depend on it. */
  private static final String STORED =
      """
      syntax = "proto2";
      package shop.v1;

      import "google/protobuf/descriptor.proto";
      import public "google/protobuf/timestamp.proto";

      option java_package = "é\\"";
      option optimize_for = CODE_SIZE;

      message Order {
        option deprecated = true;
        reserved 20;
        reserved 30 to 40;
        reserved "old";
        required string id = 2 [default = "\\303\\251", json_name = "ID", (shop.v1.rule) = { least: -1.5 words: "a" words: "b" }];
        optional bytes raw = 1 [default = "\\377\\000"];
        optional double big = 3 [default = 1.0E10, (confluent.field_meta) = { params: { key: "a" value: "1" } params: { key: "b" value: "2" } }];
        map<string, Line> lines = 4;
        repeated State states = 5 [packed = true];
        optional google.protobuf.Timestamp at = 6;
        optional v1.Line other = 9;
        oneof payment {
          string card = 7;
          Line gift = 8;
        }
        extensions 100 to max;
        message Line {
        }
        enum State {
          option allow_alias = true;
          reserved 5 to max;
          NEW = 1;
          FRESH = 1 [deprecated = true];
        }
      }

      message Line {
        optional float least = 1 [default = -inf];
        repeated string words = 2;
      }

      extend google.protobuf.FieldOptions {
        optional Line rule = 5000;
      }

      service Shop {
        rpc Order(stream v1.Order) returns (Line) {
          option idempotency_level = IDEMPOTENT;
        }
      }
      """;

  @Test
  void textIsStoredInOneFormWhichItsDescriptorAlsoHas() throws Exception {
    String given =
        """
        // é {
        syntax = 'proto2'; package shop.v1;
        import public "google/protobuf/timestamp.proto"; import "google/protobuf/descriptor.proto";
        option optimize_for = CODE_SIZE; option java_package = "\\303\\251" '"';
        service Shop { rpc Order (stream .shop.v1.Order) returns (Line) { option idempotency_level = IDEMPOTENT; } }
        extend google.protobuf.FieldOptions { optional Line rule = 5000; }
        message Order {
          enum State { option allow_alias = true; NEW = 1; FRESH = 0x1 [deprecated = true]; reserved 5 to max; }
          required string id = 2 [(rule).words = "a", json_name = "ID", (rule) = {least: -1.5, words: ["b"]}, default = "é"];
          oneof payment { string card = 7; Order.Line gift = 8; }
          optional bytes raw = 1 [default = "\\xff\\0", json_name = "raw"];
          optional double big = 3 [default = 1e10, (confluent.field_meta) = {params: [{key: "b", value: "2"}, {key: "a", value: "1"}]}];
          map<string,Line> lines = 4; /* } */
          repeated State states = 5 [packed = true];
          optional .google.protobuf.Timestamp at = 6;
          optional shop.v1.Line other = 9;
          message Line {}
          reserved 20, 30 to 40; reserved "old"; extensions 100 to max; option deprecated = true;
        }
        message Line { optional float least = 1 [default = -inf]; repeated string words = 2; }
        """;

    assertThat(parse(given).canonicalText()).isEqualTo(STORED);
    assertThat(parse(STORED).canonicalText()).isEqualTo(STORED);
    assertThat(parse(parse(given).serializedText()).canonicalText()).isEqualTo(STORED);
    String normalized = parse(given).normalizedText();
    assertThat(parse(normalized).canonicalText())
        .isEqualTo(normalized)
        .containsSubsequence("raw = 1", "id = 2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"any", "field_mask", "struct", "wrappers"})
  void aFileIsTheSameAsWhatProtocMakesOfIt(String name) throws Exception {
    String path = "google/protobuf/" + name + ".proto";
    FileDescriptorProto compiled = BuiltInFiles.require(path).toProto();
    try (InputStream text = Message.class.getResourceAsStream("/" + path)) {
      ParsedSchema schema = parse(new String(text.readAllBytes(), UTF_8));

      assertThat(schema.canonicalText()).isEqualTo(parse(base64(compiled)).canonicalText());
      assertThat(descriptorOf(schema).getMessageTypeList())
          .map(DescriptorProto::getFieldCount)
          .isEqualTo(
              compiled.getMessageTypeList().stream().map(DescriptorProto::getFieldCount).toList());
    }
  }

  /** Clients register it when told not to skip the known types. */
  @Test
  void descriptorProtoItselfCanBeRegisteredAndReferredTo() {
    String text = parse(base64(DescriptorProtos.getDescriptor().toProto())).canonicalText();
    String user =
        PROTO3
            + "import 'google/protobuf/descriptor.proto'; extend google.protobuf.FileOptions { int32 n = 5000; } option (n) = 0x10;";

    assertThat(
            parse(user, new SchemaSource.Import("google/protobuf/descriptor.proto", text))
                .canonicalText())
        .contains("option (n) = 16;");
  }

  @Test
  void aDescriptorKeepsItsMessageIndexesWhenAMapComesFirst() throws Exception {
    FileDescriptorProto.Builder file =
        descriptorOf(parse(PROTO3 + "message A { map<int32, int32> m = 1; message In {} }"))
            .toBuilder();
    DescriptorProto.Builder outer = file.getMessageTypeBuilder(0);
    outer.addNestedType(outer.getNestedType(0)).removeNestedType(0);

    ParsedSchema stored = parse(parse(base64(file.build())).canonicalText());

    assertThat(stored.decode(new byte[] {4, 0, 2}, 0).message()).isEqualTo("A.In");
    assertThat(Protos.decode(stored, "00 0a0408011002")).isEqualTo("{'m':{'1':2}}");
  }

  @Test
  void importsAreReferencesAndPublicOnesArePassedOn() throws Exception {
    var base =
        new SchemaSource.Import("base.proto", PROTO3 + "package b; message Base { int32 n = 1; }");
    String user = PROTO3 + "import 'via.proto'; message M { b.Base base = 1; }";

    ParsedSchema schema =
        parse(user, base, new SchemaSource.Import("via.proto", "import public 'base.proto';"));

    assertThat(Protos.decode(schema, "00 0a020807")).isEqualTo("{'base':{'n':7}}");
    assertThatThrownBy(
            () -> parse(user, base, new SchemaSource.Import("via.proto", "import 'base.proto';")))
        .hasMessageContaining(
            "field M.base has the type \"b.Base\", which is neither defined nor imported");
  }

  @Test
  void everyBuiltInFileParses() throws Exception {
    Path root = Path.of("src/main/resources/protobuf");
    try (Stream<Path> files = Files.walk(root)) {
      assertThat(files.filter(Files::isRegularFile).map(file -> root.relativize(file).toString()))
          .isNotEmpty()
          .allSatisfy(
              name -> assertThat(parse("import '" + name + "';").canonicalText()).contains(name));
    }
  }

  @Test
  void anOptionThatNothingDefinesStaysInTheTextOnly() throws Exception {
    ParsedSchema schema = parse(PROTO3 + "message M { int32 n = 1 [(a.b).c = {d: [1, 'e']}]; }");

    assertThat(schema.canonicalText()).contains("[(a.b).c = { d: [1, \"e\"] }]");
    assertThat(parse(schema.serializedText()).canonicalText()).contains("int32 n = 1;");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          ~ ~ | It is empty
          nonsense | neither a .proto file nor a FileDescriptorProto
          message M { optional int32 a = 1 } | expected ';'
          edition = '2023'; | edition
          import 'other.proto'; | imports "other.proto", but has no reference
          import 'google/type/../../logback.proto'; | has no reference
          message M { optional group G = 1 {} } | groups are not supported
          message M { optional int32 a = 1; optional int32 b = 1; } | M.b: Field number 1 has already been used
          message M { optional int32 a = 536870912; } | field M.a has a number above
          message M { reserved 1 to 3; optional int32 a = 2; } | field M.a has the reserved number 2
          message M { reserved 'a'; optional int32 a = 2; } | field M.a has a reserved name
          message M { map<double, int32> a = 1; } | map entry M.AEntry needs a key
          message M { optional int32 a = 1 [deprecated = 'x']; } | option deprecated is wrong
          enum E { A = 0; B = 0; } | enum E has the number 0 twice
          syntax = 'proto3'; enum E { A = 1; } | must begin with the number 0
          """)
  void aWrongSchemaIsRefusedWithTheReason(String text, String reason) {
    assertThatThrownBy(() -> parse(text))
        .isInstanceOf(InvalidSchemaException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void aSchemaIsBounded() {
    assertThatThrownBy(() -> parse("message M { /* } */ ".repeat(33) + "}".repeat(33)))
        .hasMessageContaining("32 levels");
    assertThatThrownBy(() -> parse("message M {} ".repeat(10_001)))
        .hasMessageContaining("10000 types");
    assertThatThrownBy(() -> parse("package " + "p".repeat(500) + ";"))
        .hasMessageContaining("more than 500 characters");
  }

  @Test
  void aDamagedDescriptorIsRefusedOrGivesTextThatParses() {
    byte[] valid = Base64.getDecoder().decode(parse(STORED).serializedText());
    var random = new Random(3);
    int refused = 0;
    for (int round = 0; round < 500; round++) {
      byte[] damaged = valid.clone();
      damaged[random.nextInt(damaged.length)] = (byte) random.nextInt(128);
      String text;
      try {
        text = parse(Base64.getEncoder().encodeToString(damaged)).canonicalText();
      } catch (InvalidSchemaException expected) {
        refused++;
        continue;
      }
      assertThat(
              SchemaParser.parse(new SchemaSource(SchemaType.PROTOBUF, text, List.of()), false)
                  .canonicalText())
          .isEqualTo(text);
    }
    assertThat(refused).isBetween(50, 490);
  }
}
