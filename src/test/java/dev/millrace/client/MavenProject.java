package dev.millrace.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** A user's empty project, with this build's artifacts in a local repository of its own. */
final class MavenProject {
  static final String VERSION = "0.1.0";

  private static final String POM =
      """
      <project xmlns="http://maven.apache.org/POM/4.0.0">
        <modelVersion>4.0.0</modelVersion>
        <groupId>com.example</groupId>
        <artifactId>shop</artifactId>
        <version>1</version>
        <dependencies>%s</dependencies>
      </project>
      """;

  private final Path folder;
  private final Path repository;

  MavenProject(Path folder) throws IOException {
    this.folder = folder;
    repository = Files.createDirectory(folder.resolve("repository"));
    // Other libraries come from the user's repository, into which nothing of ours is installed.
    linkAllBut("dev", usersRepository(), repository);
    linkAllBut("millrace", usersRepository().resolve("dev"), repository.resolve("dev"));
    Path installed =
        Files.createDirectories(repository.resolve("dev/millrace/millrace/" + VERSION));
    Files.copy(Path.of("pom.xml"), installed.resolve("millrace-" + VERSION + ".pom"));
    for (Path jar : List.of(artifact(""), artifact("-embedded"))) {
      Files.copy(jar, installed.resolve(jar.getFileName()));
    }
  }

  static Path artifact(String suffix) {
    return Path.of("target", "millrace-" + VERSION + suffix + ".jar");
  }

  /** The manual's blocks in this language. */
  static List<String> documented(String language) throws IOException {
    return Pattern.compile("(?s)```" + language + "\n(.*?)```")
        .matcher(Files.readString(Path.of("docs/java-client.md")))
        .results()
        .map(found -> found.group(1))
        .toList();
  }

  /** The class path that Maven gives the project's tests. */
  List<String> resolve(String... dependencies) throws IOException {
    Files.writeString(folder.resolve("pom.xml"), POM.formatted(String.join("", dependencies)));
    Process maven =
        new ProcessBuilder(
                "mvn",
                "-B",
                "-q",
                "-Dmaven.repo.local=" + repository,
                "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath",
                "-Dmdep.outputFile=class-path")
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(maven.getInputStream().readAllBytes(), UTF_8);
    assertThat(maven.onExit().join().exitValue()).as(output).isZero();
    return List.of(Files.readString(folder.resolve("class-path")).split(File.pathSeparator, -1));
  }

  private static Path usersRepository() {
    String jar = Test.class.getProtectionDomain().getCodeSource().getLocation().toString();
    return Path.of(URI.create(jar.substring(0, jar.indexOf("/org/junit/"))));
  }

  private static void linkAllBut(String name, Path from, Path to) throws IOException {
    Files.createDirectories(to);
    try (var entries = Files.list(from)) {
      for (Path entry : entries.filter(each -> !each.endsWith(name)).toList()) {
        Files.createSymbolicLink(to.resolve(entry.getFileName()), entry);
      }
    }
  }
}
