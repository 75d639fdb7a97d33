package dev.millrace.pipe.definition;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.config.PipeField;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.StoredPipe;
import dev.millrace.metadata.TopicNames;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.pipe.definition.PipeDefinition.From;
import dev.millrace.pipe.definition.PipeDefinition.FromChanges;
import dev.millrace.pipe.definition.PipeDefinition.FromTable;
import dev.millrace.pipe.definition.PipeDefinition.Table;
import dev.millrace.pipe.definition.PipeDefinition.To;
import dev.millrace.pipe.definition.PipeDefinition.ToEndpoint;
import dev.millrace.pipe.definition.PipeDefinition.ToFolder;
import dev.millrace.pipe.definition.PipeDefinition.ToTable;
import dev.millrace.pipe.definition.PipeDefinition.ToTopics;
import dev.millrace.pipe.definition.PipeDefinition.TopicEnd;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses and checks a pipe's fields. It does no I/O, and compiles no expression. */
public final class PipeDefinitionParser {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][\\w-]{0,63}");
  private static final int MAX_CHARS = 10_000;

  /**
   * Names are quoted in SQL. A comma separates them in a list, and a dot a table from its schema.
   */
  private static final Pattern COLUMN = Pattern.compile("[^,\\p{Cc}]{1,128}");

  private static final Pattern TABLE =
      Pattern.compile("[^.,\\p{Cc}]{1,128}(\\.[^.,\\p{Cc}]{1,128})?");
  private static final Pattern PASSWORD_IN_URL =
      Pattern.compile("(?i)(password|pwd|secret|token)\\w*\\s*=|//[^/?;]*@|:[^:/@]+/[^/@?;]+@");

  /** A query parameter with such a name may only be a variable without a default. */
  private static final Pattern PASSWORD_IN_QUERY =
      Pattern.compile("(?i)[?&][\\w-]*(password|pwd|secret|token|api[_-]?key)=(?!\\$\\{\\w+})[^&]");

  private static final Pattern CREDENTIAL_HEADER =
      Pattern.compile("(?i).*(authorization|cookie|api-?key|token|secret|password).*");

  /** One letter before the colon is a drive. */
  private static final Pattern URL_SCHEME = Pattern.compile("[A-Za-z][A-Za-z0-9+.-]+:");

  private static final int MIN_SECRET_LENGTH = 6;
  private static final int HOUR_MS = 3_600_000;

  private PipeDefinitionParser() {}

  public static PipeDefinition fromApi(String name, StoredPipe.Declared declared) {
    Map<String, PipeField> given = new LinkedHashMap<>();
    declared.fields().forEach((key, text) -> given.put(key, new PipeField(text, text, "")));
    return parse(name, declared.id().toString(), given);
  }

  /** Leaves out the target and the dead letters, which a preview never writes to. */
  public static PipeDefinition forPreview(Map<String, String> fields) {
    Map<String, PipeField> given = new LinkedHashMap<>();
    fields.forEach((key, text) -> given.put(key, new PipeField(text, text, "")));
    given.keySet().removeIf(key -> key.startsWith("to.") || key.equals("dead-letters"));
    given.put("to.topic", new PipeField("preview", "preview", ""));
    return parse("preview", "", given);
  }

  public static PipeDefinition fromConfigFile(String name, Map<String, PipeField> given) {
    return parse(name, "", given);
  }

  private static PipeDefinition parse(String name, String id, Map<String, PipeField> given) {
    if (!NAME.matcher(name).matches()) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST,
          JsonValue.quote(name)
              + " cannot name a pipe: use 1 to 64 ASCII letters, digits, '_' and '-', and start"
              + " with a letter or digit");
    }
    var fields = new DefinitionFields(name, given);
    Map<String, String> written = new LinkedHashMap<>();
    given.forEach((key, field) -> written.put(key, field.written()));
    if (written.toString().length() > MAX_CHARS) {
      throw fields.invalid("the definition", "has more than " + MAX_CHARS + " characters");
    }
    From from = from(fields);
    To to =
        from instanceof FromChanges changes
                && (fields.has("from.tables") || fields.has("to.topic-prefix"))
            ? toTopics(fields, changes)
            : to(fields);
    if (!(from instanceof TopicEnd || to instanceof TopicEnd || to instanceof ToTopics)) {
      throw fields.invalid(
          "to", "must be a topic, as the source is a table; a second pipe can go on from there");
    }
    String deadLetters = fields.has("dead-letters") ? topic(fields, "dead-letters").topic() : null;
    if (deadLetters != null && to.identities().contains(new TopicEnd(deadLetters).identity())) {
      throw fields.invalid("dead-letters", "must be another topic than the target");
    }
    var pipe =
        new PipeDefinition(
            name,
            id,
            from,
            fields.find("filter"),
            map(fields),
            fields.find("map-key"),
            to,
            deadLetters,
            written,
            expansions(given));
    fields.rejectUnknown();
    return pipe;
  }

  /**
   * The parts of the URL and headers that came from variables. Short parts, such as ports, are not
   * taken for secrets.
   */
  private static List<String> expansions(Map<String, PipeField> given) {
    List<String> found = new ArrayList<>();
    given.forEach(
        (key, field) -> {
          int from = field.written().indexOf("${");
          int tail = field.written().length() - field.written().lastIndexOf('}') - 1;
          int to = field.text().length() - tail;
          if ((key.equals("to.url") || key.startsWith("to.headers."))
              && DefinitionFields.isExpanded(field)
              && from >= 0
              && from < to) {
            Stream.of(field.text().substring(from, to).split("[/?&= ]"))
                .filter(part -> part.length() >= MIN_SECRET_LENGTH)
                .forEach(found::add);
          }
        });
    return found;
  }

  private static From from(DefinitionFields fields) {
    if (fields.has("from.topic")) {
      return topic(fields, "from.topic");
    }
    if (fields.has("from.tables") || (fields.has("from.table") && !fields.has("from.id"))) {
      return fromChanges(fields);
    }
    if (!fields.has("from.table")) {
      throw fields.invalid("from", "needs a topic or a table, as in from: { topic: quakes }");
    }
    Table table = table(fields, "from.");
    String id = column(fields, "from.id", fields.require("from.id", "a unique column that grows"));
    String timestamp = fields.find("from.timestamp");
    return new FromTable(
        table,
        id,
        timestamp == null ? null : column(fields, "from.timestamp", timestamp),
        column(fields, "from.key", requireNonNullElse(fields.find("from.key"), id)),
        (int) fields.number("from.poll-ms", 10, 24 * HOUR_MS, 1000),
        timestamp == null ? 0 : (int) fields.number("from.delay-ms", 0, 24 * HOUR_MS, 1000));
  }

  private static FromChanges fromChanges(DefinitionFields fields) {
    String key = fields.has("from.tables") ? "from.tables" : "from.table";
    String text = fields.require(key, "a table's name");
    List<String> names = key.equals("from.table") ? List.of(text) : items(text);
    var from =
        new FromChanges(names.stream().map(name -> table(fields, "from.", key, name)).toList());
    if (!from.login().url().startsWith("jdbc:postgresql:")) {
      throw key.equals("from.table")
          ? fields.invalid(
              "from.id", "is needed: a unique column that grows. Only PostgreSQL's log can be read")
          : fields.invalid(key, "needs PostgreSQL. Poll each table of another database by its id");
    }
    for (String polling :
        List.of("from.id", "from.timestamp", "from.key", "from.poll-ms", "from.delay-ms")) {
      if (fields.has(polling)) {
        throw fields.invalid(polling, "is for polling, which takes from.table and from.id");
      }
    }
    return from;
  }

  private static ToTopics toTopics(DefinitionFields fields, FromChanges from) {
    String key = "to.topic-prefix";
    String prefix = fields.require(key, "what each table's topic has before the table's name");
    return new ToTopics(
        prefix,
        from.tables().stream().map(it -> topic(fields, key, prefix + it.table()).topic()).toList());
  }

  /** A list, with or without brackets. */
  private static List<String> items(String text) {
    return Stream.of(text.replaceFirst("^\\[(.*)]$", "$1").split(",", -1))
        .map(String::strip)
        .distinct()
        .toList();
  }

  private static To to(DefinitionFields fields) {
    if (fields.has("to.topic")) {
      return topic(fields, "to.topic");
    }
    if (fields.has("to.table")) {
      return toTable(fields);
    }
    if (fields.has("to.url")) {
      return toEndpoint(fields);
    }
    Path folder = fields.path("to.folder");
    if (folder == null) {
      throw fields.invalid(
          "to", "needs a topic, table, url or folder, as in to: { topic: strong }");
    }
    if (URL_SCHEME.matcher(folder.toString()).lookingAt()) {
      throw fields.invalid(
          "to.folder",
          "must be a path on this machine, not a URL: mount the storage, and name that folder");
    }
    return new ToFolder(
        folder,
        fields.oneOf("to.gzip", "false", "true").equals("true"),
        fields.oneOf("to.format", "records", "values").equals("values"),
        fields.number("to.roll-bytes", 1, 1L << 30, 128 << 20),
        fields.number("to.roll-ms", 1, 24 * HOUR_MS, 60_000));
  }

  private static TopicEnd topic(DefinitionFields fields, String key) {
    return topic(fields, key, fields.require(key, "a topic's name"));
  }

  private static TopicEnd topic(DefinitionFields fields, String key, String name) {
    try {
      if (key.equals("from.topic")) {
        TopicNames.checkSource(name);
      } else {
        TopicNames.check(name);
      }
    } catch (BrokerException e) {
      throw fields.invalid(key, "is wrong: " + e.getMessage());
    }
    return new TopicEnd(name);
  }

  private static Table table(DefinitionFields fields, String end) {
    return table(fields, end, end + "table", fields.require(end + "table", "a table's name"));
  }

  private static Table table(DefinitionFields fields, String end, String key, String table) {
    if (!TABLE.matcher(table).matches()) {
      throw fields.invalid(
          key, "must be NAME or SCHEMA.NAME, without a comma, a control character or another dot");
    }
    String example = "such as jdbc:postgresql://localhost:5432/shop";
    String url = fields.require(end + "url", "a JDBC URL, " + example);
    if (!url.startsWith("jdbc:")) {
      throw fields.invalid(end + "url", "must be a JDBC URL, " + example);
    }
    if (PASSWORD_IN_URL.matcher(url).find()) {
      throw fields.invalid(
          end + "url",
          "cannot hold a password: use %1$suser, and %1$spassword-env or %1$spassword-file"
              .formatted(end));
    }
    return new Table(
        url,
        fields.find(end + "user"),
        fields.secret(end + "password"),
        table,
        (int) fields.number(end + "timeout-ms", 1000, HOUR_MS, 60_000));
  }

  private static ToTable toTable(DefinitionFields fields) {
    Table table = table(fields, "to.");
    String columns = fields.find("to.key");
    List<String> key =
        columns == null
            ? List.of()
            : items(columns).stream().map(it -> column(fields, "to.key", it)).toList();
    String mode =
        key.isEmpty()
            ? fields.oneOf("to.mode", "insert", "upsert")
            : fields.oneOf("to.mode", "upsert", "insert");
    return new ToTable(
        table,
        mode.equals("upsert"),
        key,
        (int) fields.number("to.batch", 1, 100_000, 10_000),
        fields.oneOf("to.unknown-fields", "refuse", "ignore").equals("ignore"),
        fields.oneOf("to.rounding", "refuse", "allow").equals("allow"),
        timeUnit(fields));
  }

  private static @Nullable ChronoUnit timeUnit(DefinitionFields fields) {
    String unit = fields.find("to.time-unit");
    return unit == null
        ? null
        : switch (unit) {
          case "days" -> ChronoUnit.DAYS;
          case "seconds" -> ChronoUnit.SECONDS;
          case "milliseconds" -> ChronoUnit.MILLIS;
          case "microseconds" -> ChronoUnit.MICROS;
          case "nanoseconds" -> ChronoUnit.NANOS;
          default ->
              throw fields.invalid(
                  "to.time-unit",
                  "must be days, seconds, milliseconds, microseconds or nanoseconds");
        };
  }

  private static String column(DefinitionFields fields, String key, String name) {
    if (!COLUMN.matcher(name).matches()) {
      throw fields.invalid(
          key, "must name columns by 1 to 128 characters, without a comma or a control character");
    }
    return name;
  }

  private static ToEndpoint toEndpoint(DefinitionFields fields) {
    String text = fields.require("to.url", "an HTTP URL");
    if (text.startsWith("jdbc:")) {
      throw fields.invalid("to.table", "is needed with a JDBC URL");
    }
    EndpointUrl url = endpointUrl(fields, text);
    String user = fields.find("to.user");
    return new ToEndpoint(
        url,
        headers(fields),
        user,
        fields.secret(user == null ? "to.token" : "to.password"),
        (int) fields.number("to.batch", 1, 100_000, 500),
        (int) fields.number("to.timeout-ms", 1, HOUR_MS, 30_000));
  }

  private static EndpointUrl endpointUrl(DefinitionFields fields, String text) {
    String expected = "must be an HTTP URL, such as https://example.com/hook";
    URI uri;
    try {
      uri = new URI(text);
    } catch (URISyntaxException e) {
      throw fields.invalid("to.url", expected);
    }
    if (String.valueOf(uri.getRawAuthority()).contains("@")
        || PASSWORD_IN_QUERY.matcher(fields.written("to.url")).find()) {
      throw fields.invalid(
          "to.url",
          "cannot hold a password: use to.token-env or to.token-file, or to.user with to.password-env or to.password-file; in the config file, its query can also have a ${VARIABLE}");
    }
    EndpointUrl url = EndpointUrl.of(uri).orElseThrow(() -> fields.invalid("to.url", expected));
    if (url.port() == 0 || url.port() > 65_535) {
      throw fields.invalid("to.url", "must have a port from 1 to 65535");
    }
    if (url.isHttps() && url.host().contains("_")) {
      throw fields.invalid(
          "to.url",
          "has an underscore in its host name, for which Java accepts no certificate: use another name of the host, or http");
    }
    return url;
  }

  private static Map<String, String> headers(DefinitionFields fields) {
    Map<String, String> headers = new LinkedHashMap<>();
    fields
        .under("to.headers")
        .forEach(
            (name, field) -> {
              String key = "to.headers." + name;
              if (name.equalsIgnoreCase("Idempotency-Key")) {
                throw fields.invalid(key, "cannot be set: the pipe gives each batch its own");
              }
              if (CREDENTIAL_HEADER.matcher(name).matches()
                  && (!DefinitionFields.isExpanded(field) || field.written().contains(":-"))) {
                throw fields.invalid(
                    key,
                    "cannot be written out: use to.token-env or to.token-file, or in the config file a ${VARIABLE}");
              }
              try {
                HttpRequest.newBuilder().header(name, field.text());
              } catch (IllegalArgumentException e) {
                throw fields.invalid(key, "is not a header that can be set to this");
              }
              headers.put(name, field.text());
            });
    return headers;
  }

  /** One expression, or one for each field of an object. */
  private static @Nullable String map(DefinitionFields fields) {
    String whole = fields.find("map");
    Map<String, PipeField> parts = fields.under("map");
    if (parts.isEmpty()) {
      return whole;
    }
    if (whole != null || parts.keySet().stream().anyMatch(name -> name.contains("."))) {
      throw fields.invalid(
          "map",
          "must be one expression, or one for each field; write a nested object as an expression in quotes");
    }
    var object = new StringJoiner(",\n", "{", "}");
    parts.forEach(
        (name, part) ->
            object.add(
                new String(new JsonWriter().string(name).toBytes(), UTF_8) + ": " + part.text()));
    return object.toString();
  }
}
