package dev.millrace.schema.protobuf;

import static dev.millrace.schema.protobuf.Protos.PROTO3;
import static dev.millrace.schema.protobuf.Protos.decode;
import static dev.millrace.schema.protobuf.Protos.encode;
import static dev.millrace.schema.protobuf.Protos.parse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Bytes;
import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import dev.millrace.json.JsonValue;
import dev.millrace.model.BrokerException;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.UndecodableException;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProtobufJsonTest {
  private static final String IMPORTS =
      """
      import "google/protobuf/duration.proto"; import "google/protobuf/struct.proto";
      import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
      import "google/type/date.proto"; import "google/type/decimal.proto"; import "google/type/timeofday.proto";
      import "confluent/type/decimal.proto";
      """;

  private static final ParsedSchema ALL_TYPES =
      parse(
          PROTO3
              + """
              message All {
                double a = 1; float b = 2; int32 c = 3; int64 d = 4; uint32 e = 5; uint64 f = 6; sint32 g = 7;
                sint64 h = 8; fixed32 i = 9; fixed64 j = 10; sfixed32 k = 11; sfixed64 l = 12; bool m = 13;
                string n = 14; bytes o = 15; Kind p = 16; All q = 17; optional int32 r = 18;
                repeated sint64 s = 19; repeated float t = 20 [packed = false]; repeated All u = 21;
                repeated Kind v = 22; repeated string w = 536870911;
                oneof choice { string x = 30; All y = 31; uint64 z = 32; }
                enum Kind { A = 0; B = -1; }
              }
              """);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          int32 | 08ffffffffffffffffff01 | -1
          int32 | ~~ | 0
          optional int32 | 0800 | 0
          uint32 | 08ffffffff0f | 4294967295
          uint64 | 08ffffffffffffffffff01 | 18446744073709551615
          sint64 | 08ffffffffffffffffff01 | -9223372036854775808
          fixed32 | 0dffffffff | 4294967295
          sfixed32 | 0dffffffff | -1
          float | 0dcdcccc3d | 0.1
          double | 09000000000000f87f | 'NaN'
          double | 090000000000000080 | -0.0
          bool | ~~ | false
          string | 0a03c3a90a | 'é\\n'
          string | ~~ | ''
          bytes | 0a02ff00 | '/wA='
          E | ~~ | 'A'
          E | 0801 | 'B'
          E | 0807 | 7
          repeated int32 | 0a020102 | [1,2]
          repeated string | ~~ | []
          map<string, E> | 0a050a01611001 | {'a':'B'}
          map<sint32, bool> | 0a0408011001 | {'-1':true}
          map<bool, string> | 0a050801120161 | {'true':'a'}
          google.protobuf.Timestamp | 0a00 | '1970-01-01T00:00:00Z'
          google.protobuf.Timestamp | 0a0d08ffffffffffffffffff011001 | '1969-12-31T23:59:59.000000001Z'
          google.protobuf.Timestamp | 0a0a08ffffffffffffffff7f | {'seconds':9223372036854775807,'nanos':0}
          google.protobuf.Duration | 0a0308982a | 'PT1H30M'
          google.protobuf.Duration | 0a0b10ffffffffffffffffff01 | '-PT0.000000001S'
          google.type.Date | 0a0708ea0f1001181f | '2026-01-31'
          google.type.Date | 0a041002181d | {'year':0,'month':2,'day':29}
          google.type.TimeOfDay | 0a04080d102d | '13:45:00'
          google.type.Decimal | 0a060a04312e3530 | 1.50
          google.type.Decimal | 0a030a0178 | {'value':'x'}
          confluent.type.Decimal | 0a0f0a0901000000000000000410141802 | 184467440737095516.20
          google.protobuf.UInt32Value | 0a00 | 0
          google.protobuf.StringValue | 0a030a0161 | 'a'
          google.protobuf.Value | 0a020800 | null
          google.protobuf.ListValue | 0a100a0911000000000000f03f0a031a0161 | [1,'a']
          google.protobuf.Struct | 0a0d0a0b0a0161120632040a022001 | {'a':[true]}
          """)
  void eachTypeHasItsJsonAndComesBackTheSame(String type, String hex, String json)
      throws Exception {
    ParsedSchema schema = withFields(type + " f = 1;");

    assertThat(decode(schema, "00" + hex)).isEqualTo("{'f':" + json + "}");
    assertThat(encode(schema, "{'f':" + json + "}", null)).isEqualTo("00" + hex);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          optional int32 a = 1; M b = 2; oneof c { int32 d = 3; } | ~~ | {}
          int32 b = 2; int32 a = 1; | 1002 0801 1003 | {'a':1,'b':3}
          int32 a = 1; | 1a0161 0801 23 0801 23 24 24 2d00000000 | {'a':1}
          repeated int32 a = 1; int32 b = 2; | 0801 1001 0a020203 0804 | {'a':[1,2,3,4],'b':1}
          M m = 1; repeated int32 a = 2; | 0a021001 0a021002 | {'m':{'a':[1,2]},'a':[]}
          oneof o { M m = 1; int32 n = 2; } repeated int32 a = 3; | 0a021801 1001 0a021802 0a021803 | {'m':{'a':[2,3]},'a':[]}
          map<int32, int32> a = 1; | 0a021005 0a0408001006 0a020801 | {'a':{'0':6,'1':0}}
          google.protobuf.Value a = 1; | 0a04 2001 1a00 | {'a':''}
          """)
  void payloadsAreReadByProtobufsRules(String fields, String hex, String json) throws Exception {
    assertThat(decode(withFields(fields), "00" + hex)).isEqualTo(json);
  }

  @Test
  void whatProtobufWritesComesBackEqualByWayOfJsonEvenWhenMerged() throws Exception {
    Descriptor type =
        FileDescriptor.buildFrom(Protos.descriptorOf(ALL_TYPES), new FileDescriptor[0])
            .getMessageTypes()
            .get(0);
    var random = new Random(1);
    for (int round = 0; round < 300; round++) {
      ByteString bytes = randomMessage(type, random, 0).toByteString();
      if (round % 2 == 0) {
        bytes = bytes.concat(randomMessage(type, random, 0).toByteString());
      }

      byte[] json = ALL_TYPES.decode(Bytes.concat(new byte[1], bytes.toByteArray()), 0).json();
      byte[] again = ALL_TYPES.encode(JsonValue.parse(json, "value"), null);

      assertThat(DynamicMessage.parseFrom(type, ByteString.copyFrom(again).substring(1)))
          .isEqualTo(DynamicMessage.parseFrom(type, bytes));
    }
  }

  @Test
  void anyBytesAreEitherJsonOrRefused() throws Exception {
    ParsedSchema schema =
        withFields(
            """
            google.protobuf.Timestamp a = 1; google.protobuf.Duration b = 2; google.type.Date c = 3;
            google.type.TimeOfDay d = 4; google.type.Decimal e = 5; confluent.type.Decimal f = 6;
            google.protobuf.Value g = 7; map<uint64, M> h = 8; repeated double i = 9; oneof o { M j = 10; E k = 11; }
            """);
    String json =
        "{'a':'2026-01-31T13:45:00.5Z','b':'-1.5s','c':'2026-01-31','d':'13:45:01.5','e':1.5,'f':-2.5,"
            + "'g':{'x':[1,null,'y']},'h':{'3':{'k':'B'}},'i':[1,2],'j':{'j':{}}}";
    byte[] valid = HexFormat.of().parseHex(encode(schema, json, null));
    var random = new Random(2);
    int refused = 0;
    for (int round = 0; round < 30_000; round++) {
      byte[] payload =
          Arrays.copyOf(valid, round % 10 == 0 ? random.nextInt(valid.length) + 1 : valid.length);
      for (int change = random.nextInt(3); change >= 0; change--) {
        payload[random.nextInt(payload.length)] = (byte) random.nextInt();
      }
      try {
        assertThat(JsonValue.isValid(schema.decode(payload, 0).json())).isTrue();
      } catch (UndecodableException expected) {
        refused++;
      }
    }
    assertThat(refused).isBetween(1000, 29_000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          string f = 1; | ~~ | ends too early
          string f = 1; | 01 | claims -1 message indexes
          string f = 1; | feffffff0f 00 00 | no message has the index 0
          string f = 1; | 02 02 | no message has the index 1
          string f = 1; | 00 0affffffff07 | claims a length of 2147483647 where 0 bytes are left
          string f = 1; | 00 0a01ff | the field M.f is not UTF-8
          string f = 1; | 00 0801 | the field M.f holds a value of another type
          string f = 1; | 00 00 | a field has the number 0
          string f = 1; | 00 14 | a field has the wire type 4
          M f = 1; | 00 0a0110 1001 | ends too early
          repeated fixed32 f = 1; | 00 0a03000000 1001 | ends too early
          """)
  void aPayloadThatDoesNotFitIsRefusedWithTheReason(String fields, String hex, String reason) {
    assertThatThrownBy(() -> decode(withFields(fields), hex))
        .isInstanceOf(UndecodableException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void aFewBytesCannotStandForAHugeOrDeepValue() throws Exception {
    ParsedSchema list = withFields("M next = 1;");
    assertThat(JsonValue.isValid(list.decode(nested(JsonValue.MAX_DEPTH - 1), 0).json())).isTrue();
    assertThatThrownBy(() -> list.decode(nested(JsonValue.MAX_DEPTH), 0))
        .hasMessageContaining("nested deeper than 100");

    ParsedSchema wide =
        withFields(
            "repeated M all = 1; int32 %s = 2; int32 %s = 3;"
                .formatted("a".repeat(400), "b".repeat(400)));
    assertThatThrownBy(() -> decode(wide, "00" + "0a00".repeat(1000)))
        .hasMessageContaining("its JSON would take more than");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          repeated M m = 1; uint32 n = 2; | {'m':[{},{'n':-1}]} | value.m[1].n must be a whole number from 0 to 4294967295
          int32 n = 1; | {'n':1.5} | value.n must be a whole number
          int32 n = 1; | {'x':1} | value has an unknown field "x"; it can have n
          int32 a_b = 1; | {'a_b':1,'aB':1} | value can have only one of "a_b" and "aB"
          oneof o { int32 a = 1; int32 b = 2; } | {'a':1,'b':1} | value can have only one of "a" and "b"
          repeated string s = 1; | {'s':[null]} | value.s[0] must be a string
          E e = 1; | {'e':'C'} | value.e must be one of "A, B"
          map<int32, E> m = 1; | {'m':{'x':'A'}} | value.m.x needs a key of the type int32
          map<int32, E> m = 1; | {'m':{'1':'A','1.0':'B'}} | has the same key as another entry
          google.protobuf.Timestamp t = 1; | {'t':'2026-01-31T13:45:00'} | value.t must be a time with a zone
          google.protobuf.Duration d = 1; | {'d':'P9999999D'} | value.d must be a duration within 10,000 years
          """)
  void whatDoesNotFitIsRefusedByItsPath(String fields, String json, String reason) {
    assertThatThrownBy(() -> encode(withFields(fields), json, null))
        .isInstanceOf(BrokerException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void protobufsOwnJsonIsTakenToo() {
    ParsedSchema schema =
        withFields(
            "int64 a_b = 1; int32 c = 2 [json_name = 'see']; google.protobuf.Duration d = 3; M e = 4;");

    assertThat(encode(schema, "{'aB':'1','see':2,'d':'3s','e':null}", null))
        .isEqualTo("00080110021a020803");
  }

  @Test
  void proto2HasRequiredFieldsAndClosedEnums() throws Exception {
    ParsedSchema schema =
        parse(
            "message M { required int32 a = 1; optional E e = 2 [default = B]; repeated int32 r = 3; } enum E { A = 1; B = 2; }");

    assertThat(encode(schema, "{'a':0,'r':[1,2]}", null)).isEqualTo("00080018011802");
    assertThat(decode(schema, "000800")).isEqualTo("{'a':0,'r':[]}");
    assertThatThrownBy(() -> decode(schema, "00")).hasMessage("it lacks the required field M.a");
    assertThatThrownBy(() -> encode(schema, "{}", null)).hasMessage("value needs the field \"a\"");
    assertThatThrownBy(() -> encode(schema, "{'a':1,'e':3}", null))
        .hasMessageContaining("value.e must be one of");
  }

  @Test
  void theIndexesNameTheMessage() throws Exception {
    ParsedSchema schema =
        parse(
            PROTO3
                + "package p; message A { map<int32, int32> m = 1; message In { int32 n = 1; } } message B {}");

    assertThat(encode(schema, "{}", "p.A")).isEqualTo("00");
    assertThat(encode(schema, "{}", "B")).isEqualTo("0202");
    assertThat(encode(schema, "{'n':1}", "p.A.In")).isEqualTo("0400000801");
    assertThat(schema.decode(new byte[] {4, 0, 0}, 0).message()).isEqualTo("p.A.In");
    assertThat(schema.decode(new byte[] {2, 0}, 0).message()).isEqualTo("p.A");
    assertThatThrownBy(() -> encode(schema, "{}", "C")).hasMessageContaining("p.A, p.A.In, p.B");
  }

  @Test
  void aMessageThatOnlyHasAWellKnownNameStaysAnObject() throws Exception {
    assertThat(
            decode(parse(PROTO3 + "package google.type; message Date { string year = 1; }"), "00"))
        .isEqualTo("{'year':''}");
  }

  private static ParsedSchema withFields(String fields) {
    return parse(PROTO3 + IMPORTS + "message M { " + fields + " } enum E { A = 0; B = 1; }");
  }

  private static byte[] nested(int levels) {
    ByteString inner = ByteString.EMPTY;
    for (int level = 0; level < levels; level++) {
      inner = BytesValue.newBuilder().setValue(inner).build().toByteString();
      inner = inner.isEmpty() ? ByteString.copyFrom(new byte[] {10, 0}) : inner;
    }
    return Bytes.concat(new byte[1], inner.toByteArray());
  }

  private static Message randomMessage(Descriptor type, Random random, int depth) {
    DynamicMessage.Builder message = DynamicMessage.newBuilder(type);
    for (FieldDescriptor field : type.getFields()) {
      boolean isTooDeep = depth == 2 && field.getJavaType() == FieldDescriptor.JavaType.MESSAGE;
      for (int count = isTooDeep ? 0 : random.nextInt(3); count > 0; count--) {
        if (field.isRepeated()) {
          message.addRepeatedField(field, randomValue(field, random, depth));
        } else {
          message.setField(field, randomValue(field, random, depth));
        }
      }
    }
    return message.build();
  }

  private static Object randomValue(FieldDescriptor field, Random random, int depth) {
    long bits = random.nextLong() >> random.nextInt(Long.SIZE);
    return switch (field.getJavaType()) {
      case INT -> Integer.valueOf((int) bits);
      case LONG -> Long.valueOf(bits);
      case FLOAT -> Float.valueOf(Float.intBitsToFloat((int) bits));
      case DOUBLE -> Double.valueOf(Double.longBitsToDouble(bits));
      case BOOLEAN -> Boolean.valueOf(bits > 0);
      case STRING -> "\"é😀" + bits;
      case BYTE_STRING -> ByteString.copyFrom(BigInteger.valueOf(bits).toByteArray());
      case ENUM -> field.getEnumType().getValues().get(random.nextInt(2));
      case MESSAGE -> randomMessage(field.getMessageType(), random, depth + 1);
    };
  }
}
