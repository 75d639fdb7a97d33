package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What Maven Central asks of a release. {@code -Dgroups=heavy} turns the profile release on. */
@Tag("heavy")
class PublishedArtifactsIT {
  @Test
  void thePomSaysWhatThisIsAndLeavesItsAddressesToThePublisher() throws Exception {
    var pom =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(Path.of("pom.xml").toFile());
    var paths = XPathFactory.newInstance().newXPath();
    for (String path :
        List.of("name", "description", "licenses/license/name", "developers/developer/name")) {
      assertThat(paths.evaluate("/project/" + path, pom)).as(path).isNotBlank();
    }
    assertThat(paths.evaluate("/project/url", pom)).isEqualTo("${release.url}");
    assertThat(paths.evaluate("/project/scm/url", pom)).isEqualTo("${release.repository}");
    assertThat(paths.evaluate("/project/scm/connection", pom))
        .isEqualTo("scm:git:${release.repository}");
  }

  @Test
  void thereAreSourcesAndJavadocForThePublicApi() throws IOException {
    assertThat(entries("-sources")).contains("dev/millrace/client/MillraceClient.java");
    assertThat(entries("-javadoc"))
        .contains(
            "dev/millrace/client/MillraceClient.html", "dev/millrace/embedded/EmbeddedBroker.html")
        .noneMatch(name -> name.contains("/internal/") || name.contains("/broker/"));
  }

  @Test
  void noJarPutsALibraryOrAServiceOnAUsersClassPath() throws IOException {
    assertThat(entries(""))
        .contains("META-INF/LICENSE")
        .noneMatch(name -> name.startsWith("META-INF/services") || name.startsWith("logback"))
        .filteredOn(name -> name.endsWith(".class"))
        .allMatch(name -> name.startsWith("dev/millrace/"));
    assertThat(entries("-embedded"))
        .filteredOn(name -> !name.startsWith("META-INF/"))
        .containsExactly("millrace.jar");
  }

  private static List<String> entries(String suffix) throws IOException {
    try (var jar = new ZipFile(MavenProject.artifact(suffix).toFile())) {
      return jar.stream().map(ZipEntry::getName).toList();
    }
  }
}
