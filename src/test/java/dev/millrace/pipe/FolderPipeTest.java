package dev.millrace.pipe;

import static dev.millrace.testing.PipeApi.eventually;
import static dev.millrace.testing.PipeApi.newName;
import static dev.millrace.testing.PipeApi.parse;
import static dev.millrace.testing.PipeApi.quoted;
import static dev.millrace.testing.PipeApi.range;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;

class FolderPipeTest extends PipeTestBase {
  private static final String NEVER = ",'roll-ms':3600000";
  private final String source = newName();
  private final Path folder = allowed.resolve(newName());

  private String start(String more) {
    return api.create("'from':{'topic':'%s'},'to':{'folder':'%s'%s}", source, folder, more);
  }

  @Test
  void rollsZippedFilesIntoTheFoldersOfTheirDays() {
    api.produce(
        source,
        "{'timestamp':86399999,'key':'../../x','value':{'n':0.10}}",
        "{'timestamp':86400000,'text':'two\\nlines'}",
        "{'timestamp':0,'key':'gone'}");
    api.awaitCaughtUp(start(",'gzip':true,'roll-ms':'1 ms','roll-bytes':'64 MiB'"));

    eventually(() -> assertThat(staged()).isEmpty());
    assertThat(published(folder))
        .extracting(file -> folder.relativize(file).toString().replaceFirst("/n\\d+-\\w{12}", "/"))
        .containsExactly(
            "date=1970-01-01/-0-00000000000000000000.jsonl.gz",
            "date=1970-01-02/-0-00000000000000000001.jsonl.gz");
    assertThat(lines(folder))
        .containsExactly(
            quoted(
                "{'partition':0,'offset':0,'timestamp':86399999,'key':'../../x','value':{'n':0.10}}"),
            quoted("{'partition':0,'offset':2,'timestamp':0,'key':'gone'}"),
            quoted("{'partition':0,'offset':1,'timestamp':86400000,'text':'two\\nlines'}"));
  }

  @Test
  void aFileAppearsWhenItIsFullOrThePipePauses() {
    api.produceNumbers(source, 10, 35);
    String pipe = start(",'format':'values','roll-bytes':90" + NEVER);

    assertThat(api.awaitField(pipe, "delivered", 25).get("lag").asInt()).isEqualTo(5);
    assertThat(published(folder)).hasSize(2);
    assertThat(staged()).singleElement().asString().matches(".*/_staging/\\.[^/]*\\.tmp");
    api.steer(pipe, "pause");
    eventually(() -> assertThat(numbers()).isEqualTo(range(10, 35)));
  }

  @Test
  void filesThatWereCommittedButNotRenamedArePublishedAndOthersDiscarded() throws IOException {
    api.produce(source, "{'timestamp':0,'value':{'n':0}}");
    Path obstacle = Files.createFile(Files.createDirectories(folder).resolve("date=1970-01-01"));
    String pipe = start(",'format':'values','roll-ms':1");
    assertThat(api.awaitError(pipe, "retrying")).contains("date=1970-01-01");
    assertThat(api.steer(pipe, "pause").get("lag").asInt()).isZero();
    Path committed = staged().get(0);
    Files.writeString(
        committed.resolveSibling(
            committed.getFileName().toString().replaceFirst("\\.\\w{16}\\.", ".crashed.")),
        "{\"n\":0}\n{\"n");
    Files.delete(obstacle);
    api.produce(source, "{'timestamp':0,'value':{'n':1}}");
    api.steer(pipe, "resume");

    eventually(() -> assertThat(numbers()).containsExactly(0, 1));
    assertThat(staged()).isEmpty();
  }

  @Test
  void deadLettersResentWhileTheFolderIsDownAppearOnceItIsUp() throws IOException {
    api.produce(source, "{'timestamp':0,'value':{'n':0}}");
    String fields =
        "'from':{'topic':'%s'},'to':{'folder':'%s','format':'values'%s},'dead-letters':'%s'"
            .formatted(source, folder, NEVER, newName());
    String pipe = api.create("%s,'map':'value.none'", fields);
    api.awaitField(pipe, "deadLetters", 1);
    api.awaitCaughtUp(pipe);
    Path obstacle = Files.createFile(folder.resolve("date=1970-01-01"));
    api.call("PUT", "/v1/pipes/" + pipe, "{" + fields + "}").json(200);

    api.steer(pipe, "resend");
    assertThat(api.awaitError(pipe, "retrying")).contains("date=1970-01-01");
    Files.delete(obstacle);

    eventually(() -> assertThat(numbers()).containsExactly(0));
    api.awaitField(pipe, "state", "running");
  }

  @Test
  void eachRecordIsInAFileOrADeadLetterThoughStagingIsLostAndTheMapChanges() throws IOException {
    api.produce(
        source,
        "{'value':{'n':0,'old':0}}",
        "{'value':{'n':1,'new':0}}",
        "{'value':{'n':2}}",
        "{'value':{'n':3,'old':0,'new':0}}");
    String dead = newName();
    String fields =
        "'from':{'topic':'%s'},'to':{'folder':'%s','format':'values'%s},'dead-letters':'%s'"
            .formatted(source, folder, NEVER, dead);
    String pipe = api.create("%s,'map':{'n':'value.n','x':'value.old'}", fields);
    api.awaitField(pipe, "delivered", 2);
    // As a crash would, this discards what was staged.
    for (Path file : staged()) {
      Files.delete(file);
    }

    api.call("PUT", "/v1/pipes/" + pipe, "{" + fields + ",'map':{'n':'value.n','x':'value.new'}}")
        .json(200);
    api.awaitField(pipe, "deadLetters", 3);
    api.awaitField(pipe, "delivered", 1);
    api.steer(pipe, "pause");

    eventually(() -> assertThat(numbers()).containsExactly(3));
    assertThat(api.numbers(dead)).containsExactly(1, 2, 0);
  }

  @Test
  void aStagedFileThatTheDiskLostPartOfIsWrittenAgain() throws IOException {
    api.produceNumbers(source, 10, 15);
    String pipe = start(",'format':'values','roll-bytes':90" + NEVER);
    api.awaitField(pipe, "delivered", 5);
    Files.write(staged().get(0), new byte[8], StandardOpenOption.WRITE);

    api.produceNumbers(source, 15, 20);

    eventually(() -> assertThat(published(folder)).isNotEmpty());
    assertThat(numbers()).isEqualTo(range(10, 20));
  }

  @Test
  void manyDeadLettersEndAFileEarly() {
    api.produceNumbers(source, 0, 102);
    String pipe =
        api.create(
            "'from':{'topic':'%s'},'map':'offset == 0 ? value : value.none','to':{'folder':'%s','format':'values'%s},'dead-letters':'%s'",
            source, folder, NEVER, newName());

    api.awaitCaughtUp(pipe);
    assertThat(numbers()).containsExactly(0);
    assertThat(api.describe(pipe).get("deadLetters").asInt()).isEqualTo(101);
  }

  @Test
  void noPathLeadsOutOfTheAllowedFolder() throws IOException {
    Path link = Files.createSymbolicLink(allowed.resolve(newName()), outside);
    Path dangling = Files.createSymbolicLink(allowed.resolve(newName()), outside.resolve("none"));
    for (Path path :
        List.of(
            outside,
            allowed.resolve("../allowed-not"),
            allowed.resolve("new/../../allowed-not"),
            link.resolve("in"),
            dangling)) {
      assertThat(api.declare("x", "'from':{'topic':'a'},'to':{'folder':'%s'}", path).refusal(403))
          .contains("api-pipes.folders");
    }

    String pipe = start(",'roll-ms':1");
    Files.createSymbolicLink(Files.createDirectories(folder).resolve("date=1970-01-01"), outside);
    api.produce(source, "{'timestamp':0,'value':1}");
    assertThat(api.awaitError(pipe, "retrying")).contains("api-pipes.folders");
    assertThat(outside).isEmptyDirectory();
    api.delete(pipe);
  }

  private List<Integer> numbers() {
    return lines(folder).stream().map(line -> parse(line).get("n").asInt()).toList();
  }

  private List<Path> staged() {
    return filesIn(folder.resolve("_staging"));
  }

  static List<Path> published(Path folder) {
    return filesIn(folder).stream()
        .filter(day -> day.getFileName().toString().startsWith("date="))
        .flatMap(day -> filesIn(day).stream())
        .toList();
  }

  static List<String> lines(Path folder) {
    List<String> lines = new ArrayList<>();
    for (Path file : published(folder)) {
      try (InputStream plain = Files.newInputStream(file);
          InputStream in = file.toString().endsWith(".gz") ? new GZIPInputStream(plain) : plain) {
        lines.addAll(new String(in.readAllBytes(), UTF_8).lines().toList());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return lines;
  }

  private static List<Path> filesIn(Path folder) {
    try (Stream<Path> files = Files.isDirectory(folder) ? Files.list(folder) : Stream.empty()) {
      return files.sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
