package dev.millrace.cli.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Cli;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SchemaCommandsTest {
  private static final String ITEM = "{'name':'item','type':'string'}";
  private static final String PRICE = "{'name':'price','type':'double','default':1.5}";

  @AutoClose static TestBroker broker;
  @TempDir Path folder;

  @BeforeAll
  static void start(@TempDir Path data) {
    broker = new TestBroker(data).start();
  }

  @Test
  void aSubjectIsRegisteredCheckedComparedAndDeleted() throws IOException {
    int id = schema("register", "a", file(ITEM), "--json").object().getInteger("id");
    String breaking = file(ITEM + ",{'name':'qty','type':'int'}");

    assertThat(schema("check", "a", breaking).exitCode()).isEqualTo(1);
    assertThat(schema("check", "a", breaking).out()).contains("qty");
    assertThat(schema("register", "a", breaking).failure()).contains("qty", "BACKWARD");
    assertThat(schema("check", "typo", breaking).ok().err()).contains("no version to compare");
    assertThat(schema("diff", "a").failure()).contains("only one version");
    schema("check", "a", file(ITEM + "," + PRICE)).ok();
    assertThat(schema("register", "a", file(ITEM + "," + PRICE)).ok().err()).contains("version 2");
    assertThat(schema("diff", "a").lines())
        .contains("+      \"name\" : \"price\",", "       \"name\" : \"item\",")
        .filteredOn(line -> line.startsWith("-"))
        .containsExactly("--- a version 1");
    assertThat(schema("show", "--id=" + id).ok().out())
        .isEqualTo(schema("show", "a", "1").out())
        .doesNotContain("price");
    assertThat(
            cli()
                .input(schema("show", "a").out())
                .run("schema", "register", "a", "-", "--type=avro")
                .ok()
                .err())
        .contains("version 2");

    assertThat(schema("config", "a", "--compatibility=none").ok().out()).contains("NONE");
    schema("register", "a", breaking).ok();
    assertThat(schema("list").ok().out()).containsPattern("a +3 +3 +\\d+ +NONE +READWRITE");
    schema("config", "a", "--reset", "--mode=readonly").ok();
    assertThat(schema("delete", "a").failure()).containsIgnoringCase("read");
    assertThat(schema("config", "a", "--reset").ok().out()).contains("BACKWARD", "READWRITE");

    schema("delete", "a", "3").ok();
    assertThat(schema("list", "a", "--json").array()).hasSize(2);
    assertThat(schema("list", "a", "--deleted").ok().out()).contains("deleted");
    schema("delete", "a").ok();
    assertThat(schema("show", "a").failure()).contains("'a' not found");
    assertThat(schema("delete", "a", "--permanent").ok().err()).contains("3 versions");
    assertThat(schema("list", "a", "--deleted").failure()).contains("not found");
  }

  @Test
  void badInputIsNamed() throws IOException {
    Path avro = Files.copy(Path.of(file(ITEM)), folder.resolve("order.json"));

    assertThat(schema("register", "b", avro.toString()).wrongCall()).contains("looks like Avro");
    assertThat(schema("register", "b", "order.txt").wrongCall()).contains("--type");
    assertThat(schema("register", "b", "none.avsc").failure()).contains("none.avsc");
    assertThat(schema("register", "b", file("{'name':'x','type':'nope'}")).failure())
        .contains("nope");
    assertThat(schema("register", "", file(ITEM)).failure()).contains("empty");
    assertThat(schema("config", "", "--mode=readonly").wrongCall()).contains("empty");
    assertThat(
            cli().input("\n{\"subject\":\"b\",\"schema\":\"x\"}").run("schema", "import").failure())
        .contains("Line 2", "id");
  }

  @Test
  void anImportKeepsIdsVersionsAndSettingsAndCanBeRepeated() throws IOException {
    schema("register", "z-base", file(ITEM + ",{'name':'z','type':'int'}")).ok();
    Path user = Files.writeString(folder.resolve("user.avsc"), "[\"null\",\"Order\"]");
    schema("config", "c", "--compatibility=none").ok();
    schema("register", "c", file(PRICE)).ok();
    schema("register", "c", user.toString(), "--reference=Order=z-base").ok();
    schema("delete", "c", "1").ok();
    String exported = schema("export", "c").ok().out();

    try (var other = new TestBroker(folder.resolve("other")).start()) {
      for (int round = 0; round < 2; round++) {
        assertThat(new Cli(other.bootstrap()).input(exported).run("schema", "import").ok().err())
            .contains("3 versions of 2 subjects");
        assertThat(new Cli(other.bootstrap()).run("schema", "export").ok().out())
            .isEqualTo(exported);
      }
      String clash = exported.replace("price", "cost").replace("\"c\"", "\"d\"");
      assertThat(new Cli(other.bootstrap()).input(clash).run("schema", "import").failure())
          .contains("Line 2", "belongs to another schema");
      for (String subject : List.of("c", "d")) {
        assertThat(new Cli(other.bootstrap()).run("schema", "config", subject).ok().out())
            .contains("READWRITE");
      }
    }
  }

  @Test
  void aDiffKeepsTheLinesThatBothHave() {
    assertThat(
            SchemaLines.diff(
                List.of("a", "b", "c", "d", "e"), List.of("a", "c", "x", "d", "y", "e")))
        .containsExactly(" a", "-b", " c", "+x", " d", "+y", " e");
  }

  private String file(String fields) throws IOException {
    String text = "{'type':'record','name':'Order','fields':[" + fields + "]}";
    return Files.writeString(
            Files.createTempFile(folder, "order", ".avsc"), text.replace('\'', '"'))
        .toString();
  }

  private static Cli.Result schema(String... args) {
    return cli().run(Stream.concat(Stream.of("schema"), Stream.of(args)).toArray(String[]::new));
  }

  private static Cli cli() {
    return new Cli(broker.bootstrap());
  }
}
