package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Bundles an ES module and all that it imports into one file, so that the build needs no Node.js.
 * The bundler matches lines and does not parse JavaScript, so it rejects every top-level line but
 * the few forms that it knows.
 */
final class JsModuleBundler {
  private static final String NAMES = "\\{ \\w+(?:, \\w+)* \\}";
  private static final String PATH = "\"\\./(?<path>(?:[a-z-]+/)*[a-z-]+\\.js)\"";
  private static final Pattern IMPORT =
      Pattern.compile("import (?:" + NAMES + " from )?" + PATH + ";");
  private static final Pattern REEXPORT =
      Pattern.compile("(?<export>export " + NAMES + ") from " + PATH + ";");
  private static final Pattern ONLY_FOR_TYPES =
      Pattern.compile("/\\*\\* @import " + NAMES + " from " + PATH + " \\*/|export \\{\\};");
  private static final Pattern DECLARATION =
      Pattern.compile("(?:export )?(?<code>(?:const|class|function) (?<name>\\w+)[ (].*)");

  /** A blank, a comment, or the inside or the end of a declaration. */
  private static final Pattern PLAIN = Pattern.compile("| .*|//.*|/\\*\\*.*|[)\\]}]+;?");

  private static final Pattern STRAY_MODULE_SYNTAX =
      Pattern.compile("^ +(?:import|export)[ {*\"]|\\bimport ?\\(|@import\\b");

  private final StaticFile.Loader loader;
  private final String entry;
  private final StringBuilder parts = new StringBuilder();
  private final Set<String> visited = new HashSet<>();
  private final Set<String> bundled = new HashSet<>();
  private final Map<String, String> declaredAt = new HashMap<>();

  private JsModuleBundler(StaticFile.Loader loader, String entry) {
    this.loader = loader;
    this.entry = entry;
  }

  /**
   * Returns the entry module's comments and exports, then each module after the modules that it
   * imports.
   */
  static byte[] bundle(StaticFile.Loader loader, String entry) throws IOException {
    var bundler = new JsModuleBundler(loader, entry);
    String head = bundler.convert(entry);
    return (head + bundler.parts).getBytes(UTF_8);
  }

  private String convert(String module) throws IOException {
    visited.add(module);
    var text = new StringBuilder();
    List<String> lines = new String(loader.read(module), UTF_8).lines().toList();
    for (int index = 0; index < lines.size(); index++) {
      text.append(convertLine(module, module + ":" + (index + 1), lines.get(index)));
    }
    return text.toString().strip() + "\n";
  }

  private String convertLine(String module, String location, String line) throws IOException {
    if (ONLY_FOR_TYPES.matcher(line).matches()) {
      return "";
    }
    Matcher imported = IMPORT.matcher(line);
    if (imported.matches()) {
      include(module, location, imported.group("path"));
      return "";
    }
    // The entry's text comes first, so it may hold nothing that runs.
    boolean isEntry = module.equals(entry);
    Matcher form = (isEntry ? REEXPORT : DECLARATION).matcher(line);
    // In a template of several lines, text could pass for a declaration.
    boolean opensTemplate = line.chars().filter(each -> each == '`').count() % 2 == 1;
    if (opensTemplate
        || STRAY_MODULE_SYNTAX.matcher(line).find()
        || !(form.matches() || PLAIN.matcher(line).matches())) {
      throw new IOException(location + " has a form that cannot be joined: " + line);
    }
    if (!form.matches()) {
      return line + "\n";
    }
    if (isEntry) {
      include(module, location, form.group("path"));
      return form.group("export") + ";\n";
    }
    String earlier = declaredAt.put(form.group("name"), location);
    if (earlier != null) {
      throw new IOException(
          location + " declares " + form.group("name") + ", and so does " + earlier);
    }
    return form.group("code") + "\n";
  }

  private void include(String importer, String location, String path) throws IOException {
    String module = folderOf(importer) + path;
    if (bundled.contains(module)) {
      return;
    }
    if (visited.contains(module)) {
      throw new IOException(location + " closes a cycle of imports with " + module);
    }
    String text;
    try {
      text = convert(module);
    } catch (FileNotFoundException missing) {
      // A broken jar, which must not pass for a 404.
      throw new IOException(location + " imports " + module + ", which is missing", missing);
    }
    bundled.add(module);
    String title = module.substring(folderOf(entry).length());
    parts.append("\n// ---- ").append(title).append(" ----\n\n").append(text);
  }

  private static String folderOf(String module) {
    return module.substring(0, module.lastIndexOf('/') + 1);
  }
}
