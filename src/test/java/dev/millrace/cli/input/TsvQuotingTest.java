package dev.millrace.cli.input;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Cli;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TsvQuotingTest {
  private static final String HEADER = "id\ttitle\n";
  private static final String SWALLOWING = "1\t\"Untitled\n2\tPlain\n3\tSingle 7\"\n";

  @ParameterizedTest
  @ValueSource(strings = {"\t", "|"})
  void aQuoteThatIsTextSwallowsNoRows(String separator) {
    Cli.Result result = read((HEADER + SWALLOWING).replace("\t", separator));

    assertThat(titles(result)).containsExactly("\"Untitled", "Plain", "Single 7\"");
    assertThat(result.err()).contains("from line 2 on, quotes are kept as text");
  }

  @Test
  void oneSuchQuoteMakesTextOfThoseAroundIt() {
    assertThat(titles(read(HEADER + "1\t\"Heroes\"\n2\t\"Tin\" Roofs\n3\t\"Low\"")))
        .containsExactly("\"Heroes\"", "\"Tin\" Roofs", "\"Low\"");
    assertThat(titles(read(HEADER + "1\t\"Last\n"))).containsExactly("\"Last");
    assertThat(titles(read("title\tsize\n\"Single\t7\"\n"))).containsExactly("\"Single");
  }

  @Test
  void theFirstQuoteMayComeLate() {
    assertThat(titles(read(HEADER + "0\tx\n".repeat(5000) + SWALLOWING)))
        .hasSize(5003)
        .endsWith("\"Untitled", "Plain", "Single 7\"");
  }

  @Test
  void aSpreadsheetsQuotesEncloseCells() {
    Cli.Result result =
        read(
            HEADER
                + "1\t\"a, b\"\n2\t\"7\"\"\"\n3\t\"c\n\nd\"\n4\t\"e\tf\"\n\"5\n6\"\t\"g\n\"\"h\"\n");

    assertThat(titles(result)).containsExactly("a, b", "7\"", "c\n\nd", "e\tf", "g\n\"h");
    assertThat(result.err()).isEmpty();
    assertThat(titles(read("\"id\"\t\"title\"\n1\t\"" + "x\n".repeat(300) + "\"\n2\t\"\"")))
        .containsExactly("x\n".repeat(300), "");
  }

  @Test
  void whereItIsUnclearTheUserDecides() {
    String late = HEADER + "0\t\"x\"\n".repeat(200) + SWALLOWING;
    assertThat(read(late).err()).contains("line 202", "on line 2;", "--quoting");
    assertThat(titles(read(late, "--quoting=none"))).hasSize(203).startsWith("\"x\"");
    assertThat(titles(read(late, "--quoting=csv"))).endsWith("Untitled\n2\tPlain\n3\tSingle 7");

    assertThat(read(HEADER + "0\t\"7\"\"\"\n" + SWALLOWING).failure()).contains("--quoting");
    assertThat(read("title\n\"Untitled\nPlain\n7\"\n").failure()).contains("line 2", "--quoting");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "1\t\"Untitled\n2\tPlain\n3\tSingle 7\"\t1999\n",
        "1\tx\t\"Untitled\n2\tPlain\n3\tx\tSingle 7\"\n",
        "\"1\tUntitled\n2\"\tPlain\t1999\n"
      })
  void aQuoteSwallowsNoShortRows(String rows) {
    String table = "id\ttitle\tnote\n0\ta\tb\n" + rows;

    assertThat(read(table).exitCode()).isEqualTo(1);
    assertThat(read(table).err()).contains("line 3", "--quoting");
    assertThat(read(table, "--quoting=csv").lines()).hasSize(2);
  }

  private static List<String> titles(Cli.Result result) {
    return result.lines().stream()
        .map(line -> new JsonObject(line).getJsonObject("value").getString("title"))
        .toList();
  }

  private static Cli.Result read(String table, String... options) {
    var args =
        Stream.concat(Stream.of("produce", "t", "--dry-run", "--format=tsv"), Stream.of(options));
    return new Cli().input(table).run(args.toArray(String[]::new));
  }
}
