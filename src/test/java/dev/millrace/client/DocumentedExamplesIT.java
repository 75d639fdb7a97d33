package dev.millrace.client;

import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.embedded.EmbeddedBroker;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compiles and runs the examples of docs/java-client.md, in an empty project that has its
 * dependencies.
 */
@Tag("heavy")
class DocumentedExamplesIT {
  private static final String IMPORTS =
      """
      import dev.millrace.client.*;
      import dev.millrace.embedded.*;
      import io.vertx.core.*;
      import io.vertx.core.json.*;
      import io.vertx.core.streams.*;
      import java.nio.file.*;
      import java.time.*;
      import java.util.*;
      import java.util.function.*;
      import java.util.stream.*;
      """;

  /** The program waits here until it has printed all that the lines above promise. */
  private static final String PAUSE = "System.in.read();\n";

  private static final String OLDER_KAFKA =
      """
      <dependency>
        <groupId>org.apache.kafka</groupId>
        <artifactId>kafka-clients</artifactId>
        <version>3.9.1</version>
      </dependency>
      """;

  private static MavenProject project;
  private static List<String> clientsJars;

  @TempDir Path folder;

  @BeforeAll
  static void install(@TempDir Path projectFolder) throws IOException {
    project = new MavenProject(projectFolder);
    clientsJars = project.resolve(MavenProject.documented("xml").get(0));
  }

  @Test
  void theClientsExamplesRunOnTheThinJarAndWhatItBrings() throws Exception {
    List<String> examples =
        MavenProject.documented("java").stream()
            .filter(code -> !code.contains("EmbeddedBroker"))
            .toList();
    assertThat(examples).hasSizeGreaterThan(6);
    try (var broker = EmbeddedBroker.start()) {
      // The first one declares what the others use, and each reads what earlier ones have stored.
      String program =
          examples.get(0).replace("127.0.0.1:9092", broker.servers())
              + examples.stream()
                  .skip(1)
                  .map(code -> PAUSE + "{\n" + code + "}\n")
                  .collect(joining());

      run(thinClassPath(), program + PAUSE + "client.close().await();\nvertx.close().await();\n");
    }
  }

  @Test
  void theClientBringsNoneOfTheServersLibraries() {
    assertThat(clientsJars)
        .map(jar -> new File(jar).getName())
        .allMatch(
            Pattern.compile(
                    "(millrace|vertx-core|netty-(?!.*epoll)|jackson-core|kafka-clients|zstd-jni|lz4-java|snappy-java|slf4j-api|jspecify).*")
                .asMatchPredicate());
  }

  @Test
  void theEmbeddedBrokersExampleRunsBesideAnOlderKafkaThatIsListedAfterIt() throws Exception {
    List<String> documented = MavenProject.documented("xml");
    List<String> jars = project.resolve(documented.get(1), documented.get(0), OLDER_KAFKA);
    assertThat(jars.get(0)).endsWith("-embedded.jar");

    run(
        String.join(File.pathSeparator, jars),
        "Vertx vertx = Vertx.vertx();\n"
            + embeddedExample()
            + """
            vertx.close().await();
            System.out.println(org.apache.kafka.common.utils.AppInfoParser.getVersion()); // 3.9.1
            """);
  }

  @Test
  void theEmbeddedBrokerRunsOnTheFatJarAndLeavesTheUsersLoggingAlone() throws Exception {
    Files.writeString(
        folder.resolve("logback-test.xml"),
        """
        <configuration>
          <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
            <encoder><pattern>mine: %msg%n</pattern></encoder>
          </appender>
          <root level="ERROR"><appender-ref ref="out"/></root>
        </configuration>
        """);

    run(
        "target/millrace.jar",
        "Vertx vertx = Vertx.vertx();\n"
            + embeddedExample()
            + "vertx.close().await();\norg.slf4j.LoggerFactory.getLogger(\"test\").error(\"this\"); // mine: this\n");
  }

  /** Micrometer warns only once in a JVM, so this needs one of its own. */
  @Test
  void theEmbeddedBrokerServesWebClientsWithoutAWarning() throws Exception {
    run(
        "target/millrace.jar",
        """
        try (EmbeddedBroker broker = EmbeddedBroker.start()) {
          for (String path : List.of("/health/live", "/metrics")) {
            broker.httpUri().resolve(path).toURL().openStream().close();
          }
        }
        System.out.println("served"); // served
        """);

    assertThat(folder.resolve("output")).hasContent("served");
  }

  @Test
  void theEmbeddedBrokerIsNotGivenTheUsersReleaseOfALibrary() throws Exception {
    Path other =
        Files.writeString(
            folder.resolve("ApiKeys.java"),
            "package org.apache.kafka.common.protocol; public enum ApiKeys { OTHER }");
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", "-d", folder.toString(), other.toString()))
        .isZero();

    run(
        thinClassPath() + File.pathSeparator + MavenProject.artifact("-embedded"),
        """
        System.out.println(org.apache.kafka.common.protocol.ApiKeys.values()[0]); // OTHER
        try (EmbeddedBroker broker = EmbeddedBroker.start()) {
          dev.millrace.client.internal.BrokerProbe.check(new ClientOptions().setServers(broker.servers()), 30_000);
          System.out.println("answered"); // answered
        }
        """);
  }

  @Test
  void theEmbeddedBrokerNamesTheArtifactThatItLacks() throws Exception {
    run(
        thinClassPath(),
        """
        try {
          EmbeddedBroker.start();
        } catch (IllegalStateException e) {
          System.out.println(e.getMessage()); // The embedded broker needs dev.millrace:millrace with the classifier 'embedded'
        }
        """);
  }

  /** A comment at the end of a line says what it prints. The program must end by itself. */
  private void run(String libraries, String body) throws Exception {
    Path source = folder.resolve("Example.java");
    Files.writeString(
        source,
        IMPORTS
            + "class Example { public static void main(String[] args) throws Exception {\n"
            + body
            + "}}");
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", "-cp", libraries, source.toString()))
        .isZero();
    Path output = folder.resolve("output");
    Path temporary = Files.createDirectory(folder.resolve("tmp"));
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Djava.io.tmpdir=" + temporary,
                "-cp",
                folder + File.pathSeparator + libraries,
                "Example")
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      String[] parts = body.split(Pattern.quote(PAUSE), -1);
      for (int part = 0; part < parts.length; part++) {
        if (part > 0) {
          process.getOutputStream().write('\n');
          process.getOutputStream().flush();
        }
        awaitPrinted(parts[part], output);
      }
      assertThat(process.waitFor(60, SECONDS)).isTrue();
      assertThat(process.exitValue()).as(Files.readString(output)).isZero();
      assertThat(Files.readString(output)).doesNotContain("Exception", "Error");
      assertThat(temporary).isEmptyDirectory();
    } finally {
      process.destroyForcibly();
    }
  }

  private static void awaitPrinted(String code, Path output) {
    List<String> expected =
        Pattern.compile(" // (.*)").matcher(code).results().map(found -> found.group(1)).toList();
    await()
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(() -> assertThat(Files.readAllLines(output)).containsAll(expected));
  }

  private static String embeddedExample() throws IOException {
    return MavenProject.documented("java").stream()
        .filter(code -> code.contains("EmbeddedBroker"))
        .collect(joining());
  }

  private static String thinClassPath() {
    return String.join(File.pathSeparator, clientsJars);
  }
}
