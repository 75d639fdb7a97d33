package dev.millrace.schema.protobuf;

import static dev.millrace.schema.protobuf.Protos.PROTO3;
import static dev.millrace.schema.protobuf.Protos.parse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSource;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProtobufCompatibilityTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          int32 a = 1; string b = 2; | uint64 renamed = 1; M c = 3; |
          string a = 1; E b = 2; | repeated bytes a = 1; int32 b = 2; |
          int32 a = 1; | optional int32 a = 1; |
          int32 a = 1; | oneof o { int32 a = 1; int32 b = 2; } |
          map<int32, M> a = 1; | map<int64, M> b = 1; |
          int32 a = 1; | string a = 1; | the field M.a (number 1) is string, which cannot hold the writer's int32
          int32 a = 1; | sint32 a = 1; | the field M.a (number 1) is sint32, which cannot hold the writer's int32
          M a = 1; | N a = 1; | the field M.a (number 1) is N, which cannot hold the writer's M
          map<int32, M> a = 1; | map<string, M> a = 1; | the field M.a (number 1) is map<string, M>, which cannot hold the writer's map<int32, M>
          repeated int32 a = 1; | optional int32 a = 1; | the field M.a (number 1) is optional, and the writer's repeated
          message In {} | int32 a = 1; | the message M.In is missing, and the writer has it
          message In { float a = 1; } | message In { double a = 1; } | the field M.In.a (number 1) is double, which cannot hold the writer's float
          oneof o { int32 a = 1; int32 b = 2; } | oneof o { int32 a = 1; } | the field M.b (number 2) is missing from the oneof o, where the writer has it
          oneof o { int32 a = 1; } int32 b = 2; | oneof o { int32 a = 1; int32 b = 2; } | the field M.b (number 2) is in the oneof o with a, and the writer can set both
          """)
  void aChangeOfFieldsIsJudgedByConfluentsRules(String written, String read, String problem) {
    String file = PROTO3 + "message M { %s } message N {} enum E { A = 0; }";

    assertThat(parse(file.replace("%s", read)).problemsReading(parse(file.replace("%s", written))))
        .isEqualTo(problem == null ? List.of() : List.of(problem));
  }

  @Test
  void messagesMayBeAddedAndMovedButNotToAnotherPackage() {
    ParsedSchema writer = parse("package a; message A {} message B {}");

    assertThat(parse("package a; message C {} message B {} message A {}").problemsReading(writer))
        .isEmpty();
    assertThat(parse("package b; message A {} message B {}").problemsReading(writer))
        .containsExactly("the package is \"b\", and the writer's \"a\"");
  }

  @Test
  void aRequiredFieldCanNeitherComeNorGo() {
    ParsedSchema with = parse("message M { required int32 a = 1; }");
    ParsedSchema without = parse("message M {}");

    assertThat(with.problemsReading(without))
        .containsExactly("the field M.a (number 1) is required, and the writer lacks it");
    assertThat(without.problemsReading(with))
        .containsExactly("the field M.a (number 1) is missing, and the writer requires it");
  }

  @Test
  void aChangeWithinAnImportCounts() {
    String text = PROTO3 + "import 'a.proto'; message M { A a = 1; }";
    ParsedSchema writer =
        parse(
            text,
            new SchemaSource.Import("a.proto", PROTO3 + "message A { int32 n = 1; A next = 2; }"));
    ParsedSchema reader =
        parse(
            text,
            new SchemaSource.Import("a.proto", PROTO3 + "message A { bytes n = 1; A next = 2; }"));

    assertThat(reader.problemsReading(writer))
        .singleElement()
        .asString()
        .startsWith("the field A.n ");
  }
}
