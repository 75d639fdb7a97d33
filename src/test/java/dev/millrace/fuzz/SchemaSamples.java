package dev.millrace.fuzz;

import static dev.millrace.schema.SchemaType.AVRO;
import static dev.millrace.schema.SchemaType.JSON;
import static dev.millrace.schema.SchemaType.PROTOBUF;

import dev.millrace.schema.SchemaType;
import java.util.List;

/** Schemas with every type, and ones whose values can be far deeper or longer than their bytes. */
final class SchemaSamples {
  record Sample(SchemaType type, String schema, List<String> values) {
    Sample(SchemaType type, String schema, String... values) {
      this(type, schema, List.of(values));
    }
  }

  private static final String AVRO_TYPES =
      """
      {"type":"record","name":"All","fields":[
        {"name":"flag","type":"boolean"},{"name":"int","type":"int"},{"name":"long","type":"long"},
        {"name":"float","type":"float"},{"name":"double","type":"double"},
        {"name":"text","type":["null","string"]},{"name":"bytes","type":"bytes"},
        {"name":"fixed","type":{"type":"fixed","name":"Two","size":2}},
        {"name":"enum","type":{"type":"enum","name":"Size","symbols":["S","L"]}},
        {"name":"map","type":{"type":"map","values":{"type":"array","items":"long"}}}]}""";

  private static final String AVRO_TREE =
      """
      {"type":"record","name":"Tree","fields":[
        {"name":"t","type":["null","Tree",{"type":"array","items":"Tree"}]}]}""";

  private static final String PROTOBUF_TYPES =
      """
      syntax = "proto3";
      message All {
        bool flag = 1; sint32 small = 2; uint64 large = 3; float float = 4; double double = 5;
        optional string text = 6; bytes bytes = 7; Size size = 8; repeated sfixed64 packed = 9;
        map<string, All> map = 10; oneof either { All next = 11; Inner inner = 12; }
        enum Size { S = 0; L = 1; }
        message Inner { map<bool, fixed32> flags = 1; }
      }""";

  private static final String PROTOBUF_KNOWN_TYPES =
      """
      syntax = "proto3";
      import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto";
      import "google/protobuf/struct.proto"; import "google/protobuf/wrappers.proto";
      import "google/type/date.proto"; import "google/type/timeofday.proto";
      import "google/type/decimal.proto"; import "confluent/type/decimal.proto";
      message Known {
        google.protobuf.Timestamp at = 1; google.protobuf.Duration took = 2;
        google.protobuf.Value any = 3; google.protobuf.StringValue text = 4;
        google.type.Date day = 5; google.type.TimeOfDay time = 6;
        google.type.Decimal spelled = 7; confluent.type.Decimal binary = 8;
      }""";

  static final List<Sample> ALL =
      List.of(
          new Sample(
              PROTOBUF,
              PROTOBUF_TYPES,
              """
              {"flag":true,"small":-7,"large":18446744073709551615,"float":0.1,"double":"NaN",
               "text":"é😀","bytes":"AAE=","size":"L","packed":[1,2],"map":{"a":{}},
               "inner":{"flags":{"true":1}}}""",
              nested("{\"next\":", "{}", "}", 98)),
          new Sample(
              PROTOBUF,
              PROTOBUF_KNOWN_TYPES,
              "{\"at\":\"2026-01-31T13:45:00.5Z\",\"took\":\"PT1H30M\",\"text\":\"a\"}",
              "{\"day\":\"2026-01-31\",\"time\":\"13:45:00\",\"spelled\":-1.5e3,\"binary\":12.34}",
              "{\"any\":{\"a\":[1,0.5,null,true,\"b\"]}}",
              "{\"any\":" + nested("[", "", "]", 99) + "}"),
          new Sample(
              PROTOBUF,
              "syntax = \"proto2\"; message Old { required int32 a = 1; repeated int64 b = 2; }",
              "{\"a\":1,\"b\":[2,3]}"),
          new Sample(
              AVRO,
              AVRO_TYPES,
              """
              {"flag":true,"int":-7,"long":9223372036854775807,"float":0.1,"double":"NaN",
               "text":"é😀\\n","bytes":"AAE=","fixed":"AAE=","enum":"L","map":{"a":[1,2],"\\"":[]}}"""),
          new Sample(
              AVRO,
              AVRO_TREE,
              "{\"t\":[{\"t\":null}]}",
              nested("{\"t\":", "[]", "}", 99),
              nested("{\"t\":", "null", "}", 100)),
          new Sample(
              AVRO,
              "{\"type\":\"array\",\"items\":\"null\"}",
              "[" + "null,".repeat(3600) + "null]"),
          new Sample(AVRO, "\"bytes\"", "\"AAE=\""),
          logical("int", "date", "", "\"2026-01-31\""),
          logical("int", "time-millis", "", "\"13:45:00\""),
          logical("long", "time-micros", "", "\"13:45:00.000001\""),
          logical("long", "timestamp-millis", "", "\"2026-01-31T13:45:00Z\""),
          logical("long", "timestamp-nanos", "", "-9223372036854775808"),
          logical("long", "local-timestamp-micros", "", "9223372036854775807"),
          logical("bytes", "decimal", ",\"precision\":30,\"scale\":2", "-12.34"),
          logical("bytes", "big-decimal", "", "1e1999", "0.5"),
          logical("fixed", "duration", ",\"name\":\"D\",\"size\":12", "\"P1M2DT3.5S\""),
          logical(
              "fixed",
              "uuid",
              ",\"name\":\"U\",\"size\":16",
              "\"00000000-0000-4000-8000-000000000001\""),
          new Sample(
              JSON,
              "{}",
              "{\"a\":\r\n[1.5e3,\"\\ud83d\\ude00\",null]}",
              nested("[", "", "]", 100)));

  private SchemaSamples() {}

  private static Sample logical(String type, String name, String more, String... values) {
    return new Sample(
        AVRO, "{\"type\":\"%s\",\"logicalType\":\"%s\"%s}".formatted(type, name, more), values);
  }

  private static String nested(String before, String innermost, String after, int levels) {
    return before.repeat(levels) + innermost + after.repeat(levels);
  }
}
