package dev.millrace.schema.avro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.json.JsonValue;
import dev.millrace.model.BrokerException;
import dev.millrace.schema.InvalidSchemaException;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaType;
import dev.millrace.schema.UndecodableException;
import dev.millrace.schema.parse.SchemaParser;
import java.io.ByteArrayOutputStream;
import java.util.HexFormat;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.util.RandomData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AvroSchemaTest {
  private static final String LIST =
      "{'type':'record','name':'L','fields':[{'name':'next','type':['null','L']}]}";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          'long' | ffffffffffffffffff01 | -9223372036854775808
          'float' | cdcccc3d | 0.1
          'double' | 000000000000f87f | 'NaN'
          'double' | 0000000000000080 | -0.0
          'string' | 08c3a90a22 | 'é\\n\\''
          'bytes' | ff00 | '/wA='
          {'type':'enum','name':'E','symbols':['A','B']} | 02 | 'B'
          {'type':'map','values':'boolean'} | 0202610100 | {'a':true}
          {'type':'array','items':'bytes'} | 0202ff00 | ['/w==']
          ['null','double','long','string'] | 0402 | 1
          ['null','double','long','string'] | 02000000000000f83f | 1.5
          ['null','double','long','string'] | 060231 | '1'
          {'type':'int','logicalType':'date'} | 01 | '1969-12-31'
          {'type':'int','logicalType':'time-millis'} | 80bab703 | '01:00:00'
          {'type':'long','logicalType':'time-micros'} | 02 | '00:00:00.000001'
          {'type':'long','logicalType':'timestamp-millis'} | 01 | '1969-12-31T23:59:59.999Z'
          {'type':'long','logicalType':'timestamp-nanos'} | feffffffffffffffff01 | '2262-04-11T23:47:16.854775807Z'
          {'type':'long','logicalType':'local-timestamp-micros'} | 80897a | '1970-01-01T00:00:01'
          {'type':'long','connect.name':'io.debezium.time.MicroTimestamp'} | 02 | '1970-01-01T00:00:00.000001'
          {'type':'bytes','logicalType':'decimal','precision':30,'scale':2} | 12010000000000000004 | 184467440737095516.20
          {'type':'fixed','name':'F','size':3,'logicalType':'decimal','precision':4,'scale':3} | fffffb | -0.005
          {'type':'bytes','logicalType':'big-decimal'} | 06020f02 | 1.5
          {'type':'fixed','name':'F','size':16,'logicalType':'uuid'} | 000102030405060708090a0b0c0d0e0f | '00010203-0405-0607-0809-0a0b0c0d0e0f'
          {'type':'fixed','name':'F','size':12,'logicalType':'duration'} | 0100000002000000ac0d0000 | 'P1M2DT3.5S'
          {'type':'int','logicalType':'timestamp-millis'} | 02 | 1
          """)
  void eachTypeHasItsJsonAndComesBackTheSame(String type, String hex, String json)
      throws Exception {
    assertThat(decode(type, hex)).isEqualTo(json.replace('\'', '"'));
    assertThat(encode(type, json)).isEqualTo(hex);
  }

  @Test
  void whatAvroWritesComesBackEqualByWayOfJson() throws Exception {
    String text =
        """
        {"type":"record","name":"All","fields":[
          {"name":"l","type":"long"},{"name":"f","type":"float"},{"name":"d","type":["null","double"]},
          {"name":"b","type":{"type":"fixed","name":"B","size":3}},
          {"name":"m","type":{"type":"map","values":{"type":"array","items":["int","string","boolean"]}}},
          {"name":"u","type":[
            {"type":"record","name":"X","fields":[{"name":"x","type":"bytes"}]},
            {"type":"record","name":"Y","fields":[{"name":"y","type":"bytes"}]}]}]}""";
    Schema avro = new Schema.Parser().parse(text);
    ParsedSchema ours = parse(text);
    for (Object datum : new RandomData(avro, 300, 1, true)) {
      var bytes = new ByteArrayOutputStream();
      new GenericDatumWriter<>(avro)
          .write(datum, EncoderFactory.get().directBinaryEncoder(bytes, null));

      byte[] again =
          ours.encode(JsonValue.parse(ours.decode(bytes.toByteArray(), 0).json(), "value"), null);

      assertThat(
              new GenericDatumReader<>(avro)
                  .read(null, DecoderFactory.get().binaryDecoder(again, null)))
          .isEqualTo(datum);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          'string' | feffffff0f | claims a length of 2147483647
          'string' | 01 | claims a length of -1
          'string' | 02ff | not UTF-8
          'int' | 0202 | 1 bytes are left over
          'double' | 00 | ends too early
          'boolean' | 02 | a boolean is 2
          ['null','int'] | 04 | no choice number 2
          {'type':'array','items':'null'} | feffffffffffffff7f | would take more than
          {'type':'int','logicalType':'time-millis'} | 01 | not within a day
          {'type':'bytes','logicalType':'decimal','precision':3} | 00 | a decimal has 0 bytes
          """)
  void badBytesAreRefusedWithTheReason(String type, String hex, String reason) {
    assertThatThrownBy(() -> decode(type, hex))
        .isInstanceOf(UndecodableException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void depthIsBoundedAsForAnyJson() throws Exception {
    assertThat(JsonValue.isValid(decode(LIST, "02".repeat(99) + "00").getBytes(UTF_8))).isTrue();
    assertThatThrownBy(() -> decode(LIST, "02".repeat(100) + "00"))
        .hasMessageContaining("deeper than 100");
  }

  @Test
  void anEmptyArrayCountsAsALevel() throws Exception {
    String tree =
        "{'type':'record','name':'T','fields':[{'name':'t','type':['T',{'type':'array','items':'int'}]}]}";
    assertThat(JsonValue.isValid(decode(tree, "00".repeat(98) + "0200").getBytes(UTF_8))).isTrue();
    assertThatThrownBy(() -> decode(tree, "00".repeat(99) + "0200"))
        .hasMessageContaining("deeper than 100");
  }

  @Test
  void theLastValueCountsTowardsTheSize() {
    String symbol = "{'type':'enum','name':'E','symbols':['" + "A".repeat(20_000) + "']}";
    assertThatThrownBy(() -> decode(symbol, "00")).hasMessageContaining("would take more than");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          'int' | {'a':2147483648} | value.a must be a whole number from
          'long' | {'a':1.5} | value.a must be a whole number from
          'float' | {'a':1e39} | value.a is out of a float's range
          'int' | {} | value needs the field "a"
          'int' | {'a':1,'b':2} | value has an unknown field "b"
          ['null',{'type':'array','items':'string'}] | {'a':['x',1]} | value.a[1] must be a string
          ['null','int'] | {'a':true} | value.a must be one of these types: null, int
          {'type':'enum','name':'E','symbols':['A']} | {'a':'a'} | value.a must be one of
          {'type':'bytes','logicalType':'decimal','precision':4,'scale':2} | {'a':1.005} | of which 2 after the point
          {'type':'bytes','logicalType':'decimal','precision':4,'scale':2} | {'a':100} | at most 4 digits
          {'type':'long','logicalType':'timestamp-millis'} | {'a':'2026-01-01T00:00:00'} | a time with a zone
          {'type':'long','logicalType':'timestamp-millis'} | {'a':'2026-01-01T00:00:00.0001Z'} | has more digits
          {'type':'long','logicalType':'timestamp-nanos'} | {'a':'2300-01-01T00:00:00Z'} | too far from 1970
          {'type':'int','logicalType':'date'} | {'a':'2026-02-30'} | value.a must be a date
          """)
  void whatDoesNotFitIsRefusedByItsPath(String type, String json, String reason) {
    assertThatThrownBy(() -> encode(recordOf("{'name':'a','type':" + type + "}"), json))
        .isInstanceOf(BrokerException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void aFieldThatIsLeftOutGetsItsDefaultOrNull() {
    String schema =
        recordOf(
            "{'name':'a','type':'int','default':7},{'name':'b','type':['int','null']},{'name':'c','type':'long'}");

    assertThat(encode(schema, "{'c':'9007199254740993'}")).isEqualTo("0e02" + "8280808080808020");
  }

  @Test
  void anIncompatibilityNamesItsField() {
    String inner =
        "{'name':'in','type':['null',{'type':'record','name':'I','fields':[%s]}]},{'name':'list','type':{'type':'array','items':{'type':'record','name':'J','fields':[%s]}}}";
    ParsedSchema old = parse(recordOf(inner.formatted("", "{'name':'n','type':'long'}")));
    ParsedSchema changed =
        parse(recordOf(inner.formatted("{'name':'x','type':'int'}", "{'name':'n','type':'int'}")));

    assertThat(changed.problemsReading(old))
        .containsExactlyInAnyOrder(
            "the field in.x has no default, and the writer lacks it",
            "the field list[].n is int, which cannot hold the writer's long");
    assertThat(old.problemsReading(changed)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          {'type':'record' | not valid JSON
          'Missing' | not defined
          {'type':'array','items':'Missing'} | Missing
          {'type':'record','name':'R','fields':[{'name':'a','type':'int','default':'x'}]} | default
          {'type':'record','name':'a b','fields':[]} | a b
          """)
  void aWrongSchemaIsRefusedWithTheReason(String schema, String reason) {
    assertThatThrownBy(() -> parse(schema))
        .isInstanceOf(InvalidSchemaException.class)
        .hasMessageContaining(reason);
  }

  private static String recordOf(String fields) {
    return "{'type':'record','name':'R','fields':[" + fields + "]}";
  }

  private static ParsedSchema parse(String schema) {
    return SchemaParser.parse(
        new SchemaSource(SchemaType.AVRO, schema.replace('\'', '"'), List.of()), true);
  }

  private static String decode(String schema, String hex) throws UndecodableException {
    return new String(parse(schema).decode(HexFormat.of().parseHex(hex), 0).json(), UTF_8);
  }

  private static String encode(String schema, String json) {
    JsonValue value = JsonValue.parse(json.replace('\'', '"').getBytes(UTF_8), "value");
    return HexFormat.of().formatHex(parse(schema).encode(value, null));
  }
}
