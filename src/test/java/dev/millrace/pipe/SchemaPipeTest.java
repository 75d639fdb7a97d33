package dev.millrace.pipe;

import static dev.millrace.testing.RegistryApi.avro;
import static dev.millrace.testing.RegistryApi.avroRecord;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.PipeApi;
import dev.millrace.testing.RegistryApi;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Pipes from a topic of Avro records. */
@Tag("heavy")
class SchemaPipeTest extends TableTestBase {
  private static final String ORDER =
      "{'key':'%s','keySchema':{'id':%d},'schema':{'id':%d},"
          + "'value':{'price':%s,'at':'2026-01-31T13:45:00.000001Z','raw':'/wA=','tags':['a']}}";

  private int keyId;
  private int valueId;

  @BeforeEach
  void registerSchemas() {
    var registry = new RegistryApi(broker.httpPort());
    keyId = registry.register(source + "-key", avro("'string'"));
    valueId =
        registry.register(
            source + "-value",
            avroRecord(
                "Order",
                "{'name':'price','type':{'type':'bytes','logicalType':'decimal','precision':30,'scale':2}}",
                "{'name':'at','type':{'type':'long','logicalType':'timestamp-micros'}}",
                "{'name':'raw','type':['null','bytes']}",
                "{'name':'tags','type':{'type':'array','items':'string'}}"));
  }

  @Test
  void aFilteredTableGetsDecodedColumnsAndDeletions() {
    create("id text PRIMARY KEY, price numeric, at timestamptz, raw bytea, tags text[]");
    api.produce(source, order("a", "12345678901234567890.12"), order("b", "2"), order("c", "2"));
    String pipe = into(",'key':'id'", ",'filter':'value.price > 1','dead-letters':'" + dead + "'");
    api.awaitCaughtUp(pipe);

    api.produce(
        source,
        order("b", "1"),
        "{'key':'c','keySchema':{'id':" + keyId + "}}",
        "{'key':'d','base64':'AAAA//8A'}");
    api.awaitCaughtUp(pipe);

    assertThat(rows("id, price, at AT TIME ZONE 'UTC', raw, tags"))
        .containsExactly("a|12345678901234567890.12|2026-01-31 13:45:00.000001|\\xff00|{a}");
    assertCauses("No schema has the id 65535");
  }

  @Test
  void aTopicGetsTheBytesOrWhatTheMapGivesAndFilesGetJson() {
    api.produce(source, order("a", "1.5"));
    Path folder = allowed.resolve(table);
    String from = "'from':{'topic':'" + source + "'},";
    Stream.of(
            "'to':{'topic':'" + table + "'}",
            "'map':'value.price','to':{'topic':'" + dead + "'}",
            "'to':{'folder':'" + folder + "','roll-ms':1}")
        .map(to -> api.create(from + to))
        .forEach(api::awaitCaughtUp);

    assertThat(api.records(table).get(0).get("base64"))
        .isNotNull()
        .isEqualTo(api.records(source).get(0).get("base64"));
    assertThat(api.values(dead)).containsExactly("1.50");
    PipeApi.eventually(
        () ->
            assertThat(linesIn(folder))
                .singleElement()
                .asString()
                .contains("\"key\":\"a\"", "\"price\":1.50"));
  }

  private String order(String key, String price) {
    return ORDER.formatted(key, keyId, valueId, price);
  }

  private static List<String> linesIn(Path folder) {
    try (Stream<Path> files = Files.walk(folder)) {
      return Files.readAllLines(
          files.filter(it -> it.toString().endsWith(".jsonl")).findAny().orElseThrow());
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }
}
