package dev.millrace.drill;

import static dev.millrace.drill.HelmRelease.CHART;
import static dev.millrace.drill.HelmRelease.helm;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Certificates;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The Helm chart, as far as it can be run without Kubernetes. */
@Tag("heavy")
class HelmChartIT {
  @TempDir Path folder;

  @Test
  void helmFindsNoFaultInTheChartAndRefusesWrongValues() throws IOException {
    assertThat(helm(0, List.of("lint", "--strict", CHART))).contains("0 chart(s) failed");
    assertThat(helm(1, List.of("template", CHART, "--set", "nodes=2"))).contains("nodes");
    assertThat(helm(1, List.of("template", CHART, "--set", "replicas=1"))).contains("replicas");
  }

  @Test
  void theDefaultsMakeAClusterThatAsksWhoIsThere() throws Exception {
    assertThat(NamespaceNetwork.runInNamespaces(HelmDrill.class, folder)).contains(HelmDrill.DONE);
  }

  @Test
  void theBrokerAcceptsOneNodeWithTlsAndFurtherSettings() throws IOException {
    Path values =
        Files.writeString(
            folder.resolve("values.yaml"),
            """
            nodes: 1
            tlsSecretName: certificate
            config:
              groups: {offsets-retention-ms: 6048000000}
              auth: {super-users: [ann]}
            """);
    var certificates = new Certificates(folder);
    Map<String, Map<String, String>> secrets =
        Map.of(
            "millrace",
            Map.of("admin-password", HelmRelease.ADMIN_PASSWORD),
            "certificate",
            Map.of(
                "tls.crt", Files.readString(certificates.cert()),
                "tls.key", Files.readString(certificates.key())));
    var release = new HelmRelease("--values", values.toString());
    ProcessBuilder pod = release.pod(0, folder.resolve("pod"), secrets);
    pod.command().add("--check");

    assertThat(HelmRelease.outputOf(pod, 0))
        .contains("6048000000", "ann", "tls.crt", release.hostOf(0) + ":9092")
        .containsPattern("auth.required\\W+true")
        .doesNotContain("cluster.members", HelmRelease.ADMIN_PASSWORD);
    assertThat(release.container().findValuesAsText("scheme")).containsOnly("HTTPS");
    var behindAProxy = new HelmRelease("-f", values.toString(), "--set", "config.http.tls=false");
    assertThat(behindAProxy.container().findValuesAsText("scheme")).containsOnly("HTTP");
  }
}
