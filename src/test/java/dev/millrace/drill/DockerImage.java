package dev.millrace.drill;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What a container of the Dockerfile's image would run. */
final class DockerImage {
  private final String dockerfile = Files.readString(Path.of("conf/docker/Dockerfile"));

  DockerImage() throws IOException {}

  /** With the jar of this build. */
  List<String> entrypoint() throws IOException {
    List<String> command = words("ENTRYPOINT");
    command.set(command.indexOf("/millrace.jar"), "target/millrace.jar");
    return command;
  }

  List<String> words(String instruction) throws IOException {
    String line =
        dockerfile.lines().filter(each -> each.startsWith(instruction)).findAny().orElseThrow();
    return new ObjectMapper()
        .readerForListOf(String.class)
        .readValue(line.substring(instruction.length()));
  }

  Map<String, String> variables() {
    return Pattern.compile("(?m)^ENV (\\w+)=\"?([^\"\n]*)")
        .matcher(dockerfile)
        .results()
        .collect(Collectors.toMap(line -> line.group(1), line -> line.group(2)));
  }
}
