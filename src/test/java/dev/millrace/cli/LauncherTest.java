package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the real script in a small checkout, with stand-ins for java and mvn on its PATH. */
class LauncherTest {
  private record Result(int exit, String out, String err) {}

  @TempDir Path folder;
  private Path checkout;
  private Path tools;
  private Path jar;
  private final Map<String, String> environment = new HashMap<>();

  @BeforeEach
  void makeCheckout() throws IOException {
    checkout = folder.toRealPath().resolve("my checkout");
    jar = checkout.resolve("target/millrace.jar");
    Files.createDirectories(checkout.resolve("src/main"));
    Files.writeString(checkout.resolve("pom.xml"), "");
    Files.copy(
        Path.of("millrace"), checkout.resolve("millrace"), StandardCopyOption.COPY_ATTRIBUTES);

    tools = Files.createDirectories(folder.resolve("tools"));
    for (String name :
        List.of("bash", "cat", "dirname", "find", "mkdir", "mv", "nice", "readlink", "rm")) {
      Files.createSymbolicLink(tools.resolve(name), onPath(name));
    }
    fakeJava(tools.resolve("java"), "17.0.9");
    script(tools.resolve("mvn"), "cat; echo maven ran; echo jar > target/millrace.jar");
    environment.put("PATH", tools.toString());
  }

  @Test
  void buildsOnceAndLeavesInputOutputAndArgumentsAlone() throws Exception {
    environment.put("JAVA_OPTS", "-Xmx1g *");

    Result first = run(checkout.resolve("millrace"), "serve", "two words");

    assertThat(first.out()).endsWith("[-Xmx1g][*][-jar][" + jar + "][serve][two words]input");
    assertThat(first.out()).doesNotContain("maven ran");
    assertThat(first.err()).contains("maven ran");
    assertThat(run(checkout.resolve("millrace")).err()).isEmpty();
  }

  @Test
  void buildsAgainWhenTheJarIsOlderThanTheSources() throws Exception {
    run(checkout.resolve("millrace"));
    Files.setLastModifiedTime(jar, FileTime.fromMillis(0));

    assertThat(run(checkout.resolve("millrace")).err()).contains("maven ran");
  }

  @Test
  void aClientCommandGetsAClassArchiveThatFitsTheJar() throws Exception {
    Path launcher = checkout.resolve("millrace");
    Path archive = checkout.resolve("target/millrace.jsa");
    script(
        tools.resolve("java"),
        "for a; do [[ $a != -XX:ArchiveClassesAtExit=* ]] || echo >\"${a#*=}\"; done; echo \"$*\"");
    assertThat(run(launcher, "consume").out()).contains("SerialGC").doesNotContain("Archive");
    await().until(() -> Files.exists(archive));
    age(checkout.resolve("pom.xml"), checkout.resolve("src/main"), jar);

    assertThat(run(launcher, "consume").out()).contains("-XX:SharedArchiveFile=" + archive);
    assertThat(run(launcher, "serve").out()).doesNotContain("Archive", "SerialGC");
    environment.put("JAVA_OPTS", "-XX:+UseZGC");
    assertThat(run(launcher, "consume").out()).contains("ZGC").doesNotContain("SerialGC");

    age(archive, checkout.resolve("target/millrace.jsa.log"));
    Files.writeString(jar, "newer");
    run(launcher, "consume");
    await().until(() -> archive.toFile().lastModified() > 0);
  }

  @Test
  void aClientCommandRunsWhereNoArchiveCanBeMade() throws Exception {
    Path launcher = checkout.resolve("millrace");
    script(tools.resolve("java"), "echo \"$*\"");
    run(launcher, "serve");
    // Unlike a file's mode, this stops root too.
    Files.createDirectory(checkout.resolve("target/millrace.jsa.log"));

    assertThat(run(launcher, "consume").out()).contains("consume").doesNotContain("Archive");
  }

  private static void age(Path... files) throws IOException {
    for (Path file : files) {
      Files.setLastModifiedTime(file, FileTime.fromMillis(0));
    }
  }

  @Test
  void replacesOnlyALocaleThatCannotNameEveryFile() throws Exception {
    script(tools.resolve("java"), "echo \"[$LC_ALL]\"");
    environment.putAll(Map.of("OSTYPE", "linux-gnu", "LC_ALL", "", "LC_CTYPE", "", "LANG", "C"));
    assertThat(run(checkout.resolve("millrace")).out()).isEqualTo("[C.UTF-8]\n");

    environment.put("LANG", "de_DE.ISO-8859-1");
    assertThat(run(checkout.resolve("millrace")).out()).isEqualTo("[]\n");
  }

  @Test
  void followsAChainOfLinks() throws Exception {
    Files.createSymbolicLink(tools.resolve("near"), Path.of("../my checkout/millrace"));
    Path far = Files.createSymbolicLink(folder.resolve("far"), tools.resolve("near"));

    assertThat(run(far).out()).contains("[" + jar + "]");
  }

  @Test
  void aFailedBuildLeavesNoJar() throws Exception {
    script(tools.resolve("mvn"), "echo half > target/millrace.jar; exit 1");

    assertFailsWith("the build failed");
    assertThat(jar).doesNotExist();
  }

  @Test
  void javaHomeBeatsThePathAndMustBeRecent() throws Exception {
    Path home = folder.resolve("old java");
    environment.put("JAVA_HOME", home.toString());
    assertFailsWith("which has no bin/java");

    fakeJava(Files.createDirectories(home.resolve("bin")).resolve("java"), "1.8.0_402");
    assertFailsWith("is Java 8; install Java 17 or later");
  }

  @Test
  void aMissingToolIsNamed() throws Exception {
    Files.delete(tools.resolve("mvn"));
    assertFailsWith("mvn is not on the PATH");

    Files.delete(tools.resolve("java"));
    assertFailsWith("java is not on the PATH");
  }

  private void assertFailsWith(String reason) throws Exception {
    Result result = run(checkout.resolve("millrace"));
    assertThat(result.exit()).isEqualTo(1);
    assertThat(result.err()).contains(reason);
    assertThat(result.out()).isEmpty();
  }

  private Result run(Path launcher, String... args) throws Exception {
    List<String> command = new ArrayList<>(List.of(launcher.toString()));
    command.addAll(List.of(args));
    Path err = folder.resolve("err");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectInput(Files.writeString(folder.resolve("in"), "input").toFile())
            .redirectError(err.toFile());
    builder.environment().clear();
    builder.environment().putAll(environment);
    Process process = builder.start();
    String out = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Result(process.waitFor(), out, Files.readString(err));
  }

  private static void fakeJava(Path file, String version) throws IOException {
    script(
        file,
        "if [[ $1 == -version ]]; then echo 'openjdk version \""
            + version
            + "\"' >&2; else printf '[%s]' \"$@\"; cat; fi");
  }

  private static void script(Path file, String body) throws IOException {
    Files.writeString(file, "#!/usr/bin/env bash\n" + body + "\n");
    assertThat(file.toFile().setExecutable(true)).isTrue();
  }

  private static Path onPath(String name) {
    return Stream.of(System.getenv("PATH").split(":", -1))
        .map(entry -> Path.of(entry, name))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow();
  }
}
