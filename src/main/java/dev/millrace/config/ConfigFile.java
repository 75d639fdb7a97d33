package dev.millrace.config;

import dev.millrace.model.StartupException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/**
 * Flattens a YAML file into dotted keys. It reads the syntax tree, so each value keeps its line and
 * its exact text, and YAML's guesses at types play no part.
 */
final class ConfigFile {
  private static final Pattern VARIABLE =
      Pattern.compile("\\$\\$\\{|\\$\\{([A-Za-z_]\\w*)(?::-([^}]*))?}");
  private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");

  private final Path file;
  private final int[] characters;
  private final Map<String, String> environment;
  private final List<RawSetting> rawSettings = new ArrayList<>();
  private final Map<String, Integer> lineOfKey = new HashMap<>();

  private ConfigFile(Path file, String text, Map<String, String> environment) {
    this.file = file;
    characters = text.codePoints().toArray();
    this.environment = environment;
  }

  static List<RawSetting> read(Path file, Map<String, String> environment) {
    String text = TextFile.read(file);
    ConfigFile reader = new ConfigFile(file, text, environment);
    reader.compose(text).ifPresent(reader::readRoot);
    return reader.rawSettings;
  }

  private Optional<Node> compose(String text) {
    // JSON may be indented with tabs, which the YAML parser refuses.
    String yaml = text.stripLeading().startsWith("{") ? text.replace('\t', ' ') : text;
    try {
      return new Compose(LoadSettings.builder().build()).composeString(yaml);
    } catch (MarkedYamlEngineException e) {
      throw new StartupException(explain(e, yaml), e);
    } catch (ReaderException e) {
      throw new StartupException(
          "%s: the control character U+%04X is not allowed in YAML"
              .formatted(
                  at(TextFile.lineAt(yaml, yaml.indexOf(e.getCodePoint()))), e.getCodePoint()),
          e);
    } catch (YamlEngineException e) {
      throw new StartupException(file + ": this is not valid YAML: " + e.getMessage(), e);
    } catch (StackOverflowError e) {
      throw new StartupException(file + ": this is nested too deeply to be a config file", e);
    }
  }

  /**
   * Names the two causes that are invisible in an editor, or else passes on the parser's message.
   */
  private String explain(MarkedYamlEngineException error, String yaml) {
    int line = line(error.getProblemMark());
    if (error.getProblem().contains("(TAB)")) {
      return at(line) + ": YAML does not allow a tab here; use spaces";
    }
    int hardSpace = yaml.indexOf(":\u00a0");
    if (hardSpace >= 0) {
      return at(TextFile.lineAt(yaml, hardSpace))
          + ": a no-break space (U+00A0) follows the colon; use a plain space";
    }
    return at(line)
        + ": this is not valid YAML: "
        + error
            .getProblem()
            .replaceAll("\\p{Cntrl}", " ")
            // The rest of the message may be a password that starts with * or !.
            .replaceFirst(
                "(undefined (alias|tag handle)).*", "$1; quote a value that starts with * or !");
  }

  private void readRoot(Node root) {
    if (root instanceof MappingNode mapping) {
      readSection("", mapping);
    } else if (!isNull(root)) {
      throw new StartupException(at(root) + ": expected lines of \"key: value\"");
    }
  }

  private void readSection(String prefix, MappingNode section) {
    Set<String> names = new HashSet<>();
    for (NodeTuple entry : section.getValue()) {
      if (!(entry.getKeyNode() instanceof ScalarNode name)) {
        throw new StartupException(at(entry.getKeyNode()) + ": expected a setting's name");
      }
      String key = prefix + name.getValue();
      if (!SettingKeys.isKnown(key) && !SettingKeys.isSection(key)) {
        throw SettingKeys.unknown(firstLeaf(key, entry.getValueNode()), at(name));
      }
      Integer earlierLine = lineOfKey.put(key, line(name.getStartMark()));
      // A section may be reached twice, by dotted and by nested keys. A setting may not.
      if (!names.add(key) || (earlierLine != null && SettingKeys.isKnown(key))) {
        throw new StartupException(
            at(name) + ": " + key + " is already set on line " + earlierLine);
      }
      int before = rawSettings.size();
      readEntry(key, entry.getValueNode(), at(name));
      if (key.matches("pipes\\.[^.]+") && rawSettings.size() == before) {
        throw new StartupException(at(name) + ": " + key + " is empty; give it from and to");
      }
    }
  }

  private void readEntry(String key, Node value, String source) {
    if (SettingKeys.isPipeKey(key) && isTagged(value)) {
      throw new StartupException(
          "%s: %s begins with '!', which YAML takes for a tag; put it in quotes"
              .formatted(source, key));
    }
    if (isNull(value)) {
      return;
    }
    if (SettingKeys.isSection(key)
        || (SettingKeys.isPipeKey(key) && value instanceof MappingNode)) {
      if (!(value instanceof MappingNode section)) {
        throw new StartupException(
            "%s: %s takes no value of its own; expected settings under it, such as %s"
                .formatted(source, key, SettingKeys.nearest(key)));
      }
      readSection(key + ".", section);
    } else if (value instanceof SequenceNode list) {
      List<String> items = list.getValue().stream().map(item -> text(key, item)).toList();
      // The space tells these commas from those in a certificate's name.
      String text =
          SettingKeys.isPipeKey(key)
              ? "[" + String.join(",", items) + "]"
              : String.join(", ", items);
      rawSettings.add(new RawSetting(key, text, true, source));
    } else {
      String text = text(key, value);
      rawSettings.add(new RawSetting(key, text, false, source, ((ScalarNode) value).getValue()));
    }
  }

  private String text(String key, Node value) {
    if (!(value instanceof ScalarNode scalar)) {
      throw new StartupException(
          at(value) + ": " + key + " has more nested under it; expected a plain value");
    }
    return VARIABLE
        .matcher(scalar.getValue())
        .replaceAll(reference -> Matcher.quoteReplacement(expand(reference, key, scalar)));
  }

  private String expand(MatchResult reference, String key, Node where) {
    String name = reference.group(1);
    if (name == null) {
      return "${";
    }
    String value = environment.get(name);
    String fallback = reference.group(2);
    if (fallback != null && (value == null || value.isEmpty())) {
      return fallback;
    }
    if (value == null) {
      throw new StartupException(
          "%s: %s uses ${%s}, but that variable is not set".formatted(at(where), key, name));
    }
    return value;
  }

  /** Adds the first name under a misspelt section, which makes for a better suggestion. */
  private static String firstLeaf(String key, Node value) {
    return value instanceof MappingNode section
            && !section.getValue().isEmpty()
            && section.getValue().get(0).getKeyNode() instanceof ScalarNode name
        ? key + "." + name.getValue()
        : key;
  }

  /** The parser drops a tag from the text, which would turn a filter off or into its opposite. */
  private boolean isTagged(Node node) {
    return node.getStartMark()
        .filter(mark -> mark.getIndex() < characters.length && characters[mark.getIndex()] == '!')
        .isPresent();
  }

  private static boolean isNull(Node node) {
    return node instanceof ScalarNode scalar
        && scalar.isPlain()
        && NULLS.contains(scalar.getValue());
  }

  private static int line(Optional<Mark> mark) {
    return mark.map(Mark::getLine).orElse(0) + 1;
  }

  private String at(Node node) {
    return at(line(node.getStartMark()));
  }

  private String at(long line) {
    return file + " line " + line;
  }
}
