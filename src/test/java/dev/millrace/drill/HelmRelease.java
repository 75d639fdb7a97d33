package dev.millrace.drill;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.yaml.snakeyaml.Yaml;

/**
 * The chart as Helm renders it, and a stand-in for the kubelet: it gives a pod's command, with its
 * variables, and with its mounts as folders.
 */
final class HelmRelease {
  static final String CHART = "conf/helm";
  static final String ADMIN_PASSWORD = "the admin's password";

  private final List<JsonNode> objects = new ArrayList<>();

  /** The release shop, in the namespace prod. */
  HelmRelease(String... options) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("template", "shop", CHART, "-n", "prod"));
    arguments.addAll(List.of(options));
    for (Object object : new Yaml().loadAll(helm(0, arguments))) {
      objects.add(new ObjectMapper().valueToTree(object));
    }
  }

  /** Gives what it printed. */
  static String helm(int exitCode, List<String> arguments) throws IOException {
    var builder = new ProcessBuilder("helm");
    builder.command().addAll(arguments);
    return outputOf(builder, exitCode);
  }

  static String outputOf(ProcessBuilder command, int exitCode) throws IOException {
    Process process = command.redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.onExit().join().exitValue()).as(output).isEqualTo(exitCode);
    return output;
  }

  JsonNode object(String kind, String name) {
    return objects.stream()
        .filter(each -> each.get("kind").asText().equals(kind))
        .filter(each -> each.at("/metadata/name").asText().equals(name))
        .findAny()
        .orElseThrow();
  }

  JsonNode statefulSet() {
    return object("StatefulSet", "shop-millrace");
  }

  JsonNode container() {
    return statefulSet().at("/spec/template/spec/containers/0");
  }

  /** The name that Kubernetes' DNS gives a pod. */
  String hostOf(int pod) {
    JsonNode service = object("Service", statefulSet().at("/spec/serviceName").asText());
    assertThat(service.at("/spec/clusterIP").asText()).isEqualTo("None");
    return "shop-millrace-%d.%s.prod.svc.cluster.local"
        .formatted(pod, service.at("/metadata/name").asText());
  }

  /**
   * @param root stands for the container's root
   * @param secrets each Secret's keys and values, by its name
   */
  ProcessBuilder pod(int index, Path root, Map<String, Map<String, String>> secrets)
      throws IOException {
    for (JsonNode mount : container().get("volumeMounts")) {
      Path folder = Files.createDirectories(Path.of(root + mount.get("mountPath").asText()));
      for (var file : filesOf(mount.get("name").asText(), root, secrets).entrySet()) {
        Files.writeString(folder.resolve(file.getKey()), file.getValue());
      }
    }
    var image = new DockerImage();
    var builder = new ProcessBuilder(image.entrypoint());
    builder.command().addAll(1, List.of("-XX:MaxRAM=1g", "-XX:TieredStopAtLevel=1"));
    container().get("args").forEach(word -> builder.command().add(under(root, word.asText())));
    builder.environment().putAll(image.variables());
    Map<String, String> fields =
        Map.of(
            "metadata.name",
            "shop-millrace-" + index,
            "metadata.labels['apps.kubernetes.io/pod-index']",
            String.valueOf(index));
    for (JsonNode variable : container().get("env")) {
      String value =
          variable.has("value")
              ? under(root, variable.get("value").asText())
              : fields.get(variable.at("/valueFrom/fieldRef/fieldPath").asText());
      builder.environment().put(variable.get("name").asText(), value);
    }
    return builder;
  }

  static Map<String, String> secret() {
    return Map.of(
        "admin-password", ADMIN_PASSWORD, "cluster-secret", "c47e90a15b3d4f28a6e1b07d92f5c384");
  }

  private Map<String, String> filesOf(
      String volumeName, Path root, Map<String, Map<String, String>> secrets) {
    for (JsonNode volume : statefulSet().at("/spec/template/spec/volumes")) {
      if (volume.get("name").asText().equals(volumeName)) {
        if (volume.has("configMap")) {
          JsonNode data = object("ConfigMap", volume.at("/configMap/name").asText()).get("data");
          var file = data.properties().iterator().next();
          return Map.of(file.getKey(), under(root, file.getValue().asText()));
        }
        return volume.has("secret")
            ? secrets.get(volume.at("/secret/secretName").asText())
            : Map.of();
      }
    }
    assertThat(statefulSet().at("/spec/volumeClaimTemplates/0/metadata/name").asText())
        .isEqualTo(volumeName);
    return Map.of();
  }

  private static String under(Path root, String text) {
    return text.replaceAll("(?<=^| )(?=/(etc|data)/)", root.toString());
  }
}
