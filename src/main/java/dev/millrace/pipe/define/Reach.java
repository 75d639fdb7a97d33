package dev.millrace.pipe.define;

import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.json.JsonValue;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.pipe.define.Definition.End;
import dev.millrace.pipe.define.Definition.FromTable;
import dev.millrace.pipe.define.Definition.Table;
import dev.millrace.pipe.define.Definition.ToEndpoint;
import dev.millrace.pipe.define.Definition.ToFolder;
import dev.millrace.pipe.define.Definition.ToTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a pipe may touch outside the broker: anything if it is from the config file, and else only
 * what that file lists. Its methods may block.
 */
public final class Reach {
  /** Only these drivers' URLs are known to name nothing but hosts and a database. */
  private static final Pattern JDBC_URL =
      Pattern.compile("jdbc:(postgresql|mysql|mariadb)://([\\w.:,\\[\\]-]+)/[\\w.$-]+(?:\\?(.*))?");

  private static final Pattern SERVER =
      Pattern.compile("([\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(\\d{1,5}))?");

  /** Others name hosts, files or classes to load. */
  private static final List<String> PLAIN_PROPERTIES =
      List.of("ssl", "sslmode", "sslMode", "currentSchema", "targetServerType", "prepareThreshold");

  private final @Nullable Config limits;

  private Reach(@Nullable Config limits) {
    this.limits = limits;
  }

  public static Reach of(Definition pipe, Config config) {
    return new Reach(pipe.isFromFile() ? null : config);
  }

  public boolean isLimited() {
    return limits != null;
  }

  public void check(End end) {
    if (end instanceof FromTable from) {
      check(from.table());
    } else if (end instanceof ToTable to) {
      check(to.table());
    } else if (end instanceof ToEndpoint to) {
      checkServer(
          to.url().getRawAuthority(), "https".equalsIgnoreCase(to.url().getScheme()) ? 443 : 80);
      checkSecret(to.secret());
    } else if (end instanceof ToFolder to) {
      checkFolder(to.folder());
    }
  }

  /** Before each use, since a link may have been put in the way. */
  public void checkFolder(Path folder) {
    if (limits != null && !isWithin(folder, limits.get(Settings.API_PIPES_FOLDERS))) {
      throw forbidden("The folder " + folder, Settings.API_PIPES_FOLDERS.key());
    }
  }

  /** Null if there is no secret. */
  public @Nullable String read(@Nullable Secret secret) throws IOException {
    checkSecret(secret);
    return secret == null ? null : secret.read();
  }

  private void check(Table table) {
    if (limits == null) {
      return;
    }
    Matcher url = JDBC_URL.matcher(table.url());
    if (!url.matches()) {
      throw new Refusal(
          ErrorCode.POLICY_VIOLATION,
          "A pipe made through the API needs a URL like jdbc:postgresql://HOST:PORT/DATABASE, or"
              + " the same for mysql or mariadb");
    }
    for (String server : url.group(2).split(",", -1)) {
      checkServer(server, url.group(1).equals("postgresql") ? 5432 : 3306);
    }
    for (String property : url.group(3) == null ? new String[0] : url.group(3).split("&", -1)) {
      if (!property.matches("\\w+=[\\w-]+")
          || !PLAIN_PROPERTIES.contains(property.substring(0, property.indexOf('=')))) {
        throw new Refusal(
            ErrorCode.POLICY_VIOLATION,
            "In a pipe made through the API, a JDBC URL can set only these, each to one word: "
                + String.join(", ", PLAIN_PROPERTIES));
      }
    }
    checkSecret(table.password());
  }

  private void checkServer(String server, int usualPort) {
    if (limits == null) {
      return;
    }
    Matcher parts = SERVER.matcher(server.toLowerCase(Locale.ROOT));
    if (parts.matches()) {
      int port = parts.group(2) == null ? usualPort : Integer.parseInt(parts.group(2));
      List<String> allowed = limits.get(Settings.API_PIPES_HOSTS);
      if (allowed.contains(parts.group(1)) || allowed.contains(parts.group(1) + ":" + port)) {
        return;
      }
    }
    throw forbidden("The host " + JsonValue.quote(server), Settings.API_PIPES_HOSTS.key());
  }

  private void checkSecret(@Nullable Secret secret) {
    if (limits == null) {
      return;
    }
    if (secret instanceof Secret.Variable variable
        && !limits.get(Settings.API_PIPES_SECRET_VARIABLES).contains(variable.name())) {
      throw forbidden("That variable", Settings.API_PIPES_SECRET_VARIABLES.key());
    }
    if (secret instanceof Secret.InFile file
        && !isWithin(file.path(), limits.get(Settings.API_PIPES_SECRET_FILES))) {
      throw forbidden("The file " + file.path(), Settings.API_PIPES_SECRET_FILES.key());
    }
  }

  private static boolean isWithin(Path path, List<Path> roots) {
    for (Path step : path) {
      if (step.toString().equals("..")) {
        return false;
      }
    }
    Path real = real(path);
    return real != null
        && roots.stream().map(Reach::real).anyMatch(root -> root != null && real.startsWith(root));
  }

  /** With every link followed, as far as the path exists. Null if a link leads nowhere. */
  private static @Nullable Path real(Path path) {
    Path whole = path.toAbsolutePath();
    Path existing = whole;
    while (existing.getParent() != null && !Files.exists(existing, LinkOption.NOFOLLOW_LINKS)) {
      existing = existing.getParent();
    }
    try {
      return existing.toRealPath().resolve(existing.relativize(whole)).normalize();
    } catch (IOException unknown) {
      return null;
    }
  }

  private static Refusal forbidden(String what, String setting) {
    return new Refusal(
        ErrorCode.POLICY_VIOLATION,
        what + " is not among those that " + setting + " allows to pipes made through the API");
  }
}
