package dev.millrace.drill;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A copy of a folder under docs/examples, and the program that its page starts there. */
final class DocsExample implements AutoCloseable {
  private final Path page;
  private final Path folder;
  private final Path output;
  private Process program;

  /** Copies the files, and fetches what their pom names. */
  DocsExample(Path page, String name, Path parent) throws IOException {
    this.page = page;
    folder = Files.createDirectory(parent.resolve(name));
    output = Files.createFile(parent.resolve(name + ".out"));
    try (var files = Files.list(Path.of("docs/examples", name))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Files.copy(file, folder.resolve(file.getFileName()));
      }
    }
    run("mvn", "-B", "-q");
  }

  /** The page's text from these words to the end of their block of code. */
  String shown(String firstWords) throws IOException {
    String text = Files.readString(page);
    int start = text.indexOf("\n" + firstWords) + 1;
    assertThat(start).as("where the page has " + firstWords).isPositive();
    return text.substring(start, text.indexOf("\n```", start));
  }

  String read(String file) throws IOException {
    return Files.readString(folder.resolve(file));
  }

  /** All that has been printed. */
  String output() throws IOException {
    return Files.readString(output);
  }

  /** As a user does whose addresses differ. */
  void edit(String file, String from, String to) throws IOException {
    assertThat(read(file)).contains(from);
    Files.writeString(folder.resolve(file), read(file).replace(from, to));
  }

  /** Gives what was printed meanwhile, by the example's program too. */
  String run(String... command) throws IOException {
    int before = Files.readString(output).length();
    int code = launch(List.of(command)).onExit().join().exitValue();
    assertThat(code).as("%s:%n%s", List.of(command), Files.readString(output)).isZero();
    return Files.readString(output).substring(before);
  }

  /** Starts the page's command line that begins with these words. */
  void start(String firstWords) throws IOException {
    String line = shown(firstWords);
    program = launch(List.of("bash", "-c", "exec " + line));
  }

  void checkAlive() {
    assertThat(program.isAlive()).as("the example's program runs").isTrue();
  }

  void signal(String name) throws IOException {
    run("bash", "-c", "kill -" + name + " " + program.pid());
  }

  void stop() {
    program.destroy();
    NodeProcesses.eventually(
        "the program has stopped", () -> assertThat(program.isAlive()).isFalse());
  }

  void kill() {
    program.destroyForcibly().onExit().join();
  }

  @Override
  public void close() throws IOException {
    if (program != null) {
      kill();
    }
    Files.readAllLines(output).forEach(line -> System.out.println("example: " + line));
  }

  private Process launch(List<String> command) throws IOException {
    var builder = new ProcessBuilder(command).directory(folder.toFile());
    builder
        .environment()
        .put(
            "JDK_JAVA_OPTIONS",
            "-Xmx384m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
                + " -Dorg.slf4j.simpleLogger.showDateTime=true"
                // RocksDB unpacks its library there, and a killed program leaves it.
                + " -Djava.io.tmpdir="
                + folder);
    return builder
        .redirectErrorStream(true)
        .redirectOutput(Redirect.appendTo(output.toFile()))
        .start();
  }
}
