package dev.millrace.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DocumentedSettingsTest {
  private static final Path SAMPLE = Path.of("conf/millrace.yaml");
  private static final Path MANUAL = Path.of("docs/configuration.md");
  private static final List<String> KEYS = Settings.all().stream().map(Setting::key).toList();

  @TempDir Path folder;

  @Test
  void theSampleFileHoldsOnlyDefaults() {
    Config sample = load(SAMPLE);

    for (Setting<?> setting : Settings.all()) {
      assertThat((Object) sample.get(setting)).as(setting.key()).isEqualTo(setting.defaultValue());
    }
  }

  @Test
  void theSampleFileShowsEverySettingAndWorksWithItsExamplesSwitchedOn() throws IOException {
    // Prose has one space after its "#"; a setting that is switched off has none, or an indent.
    String switchedOn = Files.readString(SAMPLE).replaceAll("(?m)^( *)#(?=[a-z]|  )", "$1");

    assertThat(load(Files.writeString(folder.resolve("all.yaml"), switchedOn)).given().keySet())
        .containsAll(KEYS);
  }

  @Test
  void theManualHasARowForEverySettingAndNoOthers() throws IOException {
    List<String> rows =
        Pattern.compile("(?m)^\\| `([a-z][\\w.-]*)` \\|")
            .matcher(Files.readString(MANUAL))
            .results()
            .map(row -> row.group(1))
            .toList();

    assertThat(rows).containsAll(KEYS).allMatch(SettingKeys::isKnown);
  }

  private static Config load(Path file) {
    return ConfigLoader.load(file, Map.of(), List.of(), warning -> {});
  }
}
