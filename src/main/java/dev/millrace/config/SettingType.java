package dev.millrace.config;

import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * How a setting's text becomes a value.
 *
 * @param expected completes "expected ..." in an error
 * @param parser gives nothing for text that is not of this type
 */
record SettingType<T>(String expected, boolean isList, Function<String, Optional<T>> parser) {
  private static final Pattern ORIGIN_SYNTAX =
      Pattern.compile("([a-z][a-z0-9+.-]*)://(\\[[^\\]]*]|[^:/]+)(?::(\\d{1,5}))?/?");

  static final SettingType<Boolean> BOOLEAN =
      oneOf("true", "false").map("true or false", Boolean::parseBoolean);

  static final SettingType<Integer> PORT =
      integer(0, HostPort.MAX_PORT).map("a port from 1 to 65535, or 0 for any free one", p -> p);

  static final SettingType<Path> PATH =
      scalar(
          "UTF-8".equals(System.getProperty("sun.jnu.encoding"))
              ? "a path"
              : "a path that this locale can spell (LC_ALL=C.UTF-8 allows any)",
          SettingType::parsePath);

  static final SettingType<String> HOST =
      scalar("a host name or IP address, without a port", HostPort::parseHost);

  static final SettingType<String> LABEL =
      scalar(
          "1 to 200 characters",
          text -> Optional.of(text).filter(it -> !it.isEmpty() && it.length() <= 200));

  static final SettingType<HostPort> ADVERTISED =
      scalar(
          "an address that clients can reach, such as broker.example.com:9092 or [::1]:9092",
          text -> HostPort.parse(text).filter(address -> !address.isWildcard()));

  static final SettingType<List<String>> ORIGINS =
      list(
          "origins without a path or wildcard, such as https://app.example.com:8443",
          SettingType::parseOrigin);

  static final SettingType<List<String>> HOST_NAMES =
      list(
          "host names without a scheme or port, such as logs.example.com",
          text -> HostPort.parseHost(text.toLowerCase(Locale.ROOT)));

  static final SettingType<List<IpSubnetFilterRule>> NETWORKS =
      list("IP addresses or networks, such as 127.0.0.1 or 10.0.0.0/8", SettingType::parseNetwork);

  static final SettingType<List<ClusterMember>> MEMBERS =
      list("members as NODE@HOST:PORT, such as 1@alpha:9700,2@beta:9700", ClusterMember::parse);

  /** Kafka's spelling, {@code User:NAME}, is taken too. */
  static final SettingType<List<String>> USERS =
      new SettingType<>("names of users, or Group:NAME", true, SettingType::parseUsers);

  static final SettingType<CertificateNameRules> NAME_RULES =
      new SettingType<>(
          "rules such as RULE:^CN=([^,]+).*$/$1/L, or DEFAULT", true, CertificateNameRules::parse);

  static final SettingType<List<String>> CLAIMS =
      list("names of claims", text -> Optional.of(text).filter(name -> !name.isEmpty()));

  static final SettingType<List<String>> SCOPES =
      list("names of scopes", text -> Optional.of(text).filter(name -> name.matches("\\S+")));

  static final SettingType<URI> SAFE_URL =
      scalar(
          "an https URL without a password, or an http one on loopback", SettingType::parseSafeUrl);

  static final SettingType<URI> HTTP_URL =
      scalar(
          "an http or https URL without a password or a query",
          text ->
              Optional.of(text)
                  .filter(it -> it.matches("https?://[\\w.:\\[\\]-]+(/[\\w.~/-]*)?"))
                  .map(URI::create));

  static SettingType<Secret> secret(int minLength) {
    return scalar(
        "at least " + minLength + " characters",
        text -> Optional.of(text).filter(it -> it.length() >= minLength).map(Secret::new));
  }

  static final SettingType<List<Path>> PATHS = list("paths", SettingType::parsePath);

  static final SettingType<List<String>> SERVERS =
      list(
          "hosts with or without a port, such as db.example.com:5432 or [::1]",
          text ->
              Optional.of(text.toLowerCase(Locale.ROOT))
                  .filter(it -> it.matches("([\\w.-]+|\\[[\\p{XDigit}:.]+])(:[1-9]\\d{0,4})?")));

  static final SettingType<List<String>> VARIABLE_NAMES =
      list("names of variables", text -> Optional.of(text).filter(it -> it.matches("\\w+")));

  static final SettingType<Map<String, Long>> RATES = rates();

  static SettingType<Integer> integer(int min, int max) {
    SettingType<Long> wide = wholeNumber(min, max);
    return wide.map(wide.expected(), Math::toIntExact);
  }

  static SettingType<Long> wholeNumber(long min, long max) {
    String range = max == Long.MAX_VALUE ? "of " + min + " or more" : "from " + min + " to " + max;
    return scalar(
        "a whole number " + range, text -> parseLong(text).filter(n -> n >= min && n <= max));
  }

  /** One of these lower-case words, given in any case. */
  static SettingType<String> oneOf(String... words) {
    return scalar(
        "one of " + String.join(", ", words),
        text -> Optional.of(text.toLowerCase(Locale.ROOT)).filter(List.of(words)::contains));
  }

  /** The same type, for a setting whose default is "not set". */
  SettingType<Optional<T>> optional() {
    return map(expected, Optional::of);
  }

  private <R> SettingType<R> map(String newExpected, Function<T, R> convert) {
    return new SettingType<>(newExpected, isList, text -> parser.apply(text).map(convert));
  }

  private static <T> SettingType<T> scalar(String expected, Function<String, Optional<T>> parser) {
    return new SettingType<>(expected, false, parser);
  }

  private static <T> SettingType<List<T>> list(
      String expected, Function<String, Optional<T>> item) {
    return new SettingType<>(expected, true, text -> parseList(text.split(",", -1), item));
  }

  /** A comma within a certificate's name, as in {@code CN=ann,O=Shop}, separates nothing. */
  private static Optional<List<String>> parseUsers(String text) {
    return parseList(
        text.split("(?<!\\\\),(?![A-Z0-9.]+=)", -1),
        part -> Optional.of(part).filter(name -> !name.matches("(User:|Group:)?\\*?")));
  }

  private static <T> Optional<List<T>> parseList(
      String[] parts, Function<String, Optional<T>> item) {
    List<T> items = new ArrayList<>();
    for (String part : parts) {
      if (!part.isBlank()) {
        Optional<T> parsed = item.apply(part.strip());
        if (parsed.isEmpty()) {
          return Optional.empty();
        }
        items.add(parsed.get());
      }
    }
    return Optional.of(List.copyOf(items));
  }

  private static SettingType<Map<String, Long>> rates() {
    String expected = "bytes a second as USER=NUMBER, such as loader=50000000";
    Function<String, Optional<Map.Entry<String, Long>>> item =
        text -> {
          int at = text.lastIndexOf('=');
          return parseLong(text.substring(at + 1).strip())
              .filter(rate -> at > 0 && rate >= 0)
              .map(rate -> Map.entry(text.substring(0, at).strip(), rate));
        };
    return list(expected, item)
        .map(
            expected,
            all ->
                all.stream()
                    .collect(
                        Collectors.toUnmodifiableMap(
                            Map.Entry::getKey, Map.Entry::getValue, (first, last) -> last)));
  }

  private static Optional<IpSubnetFilterRule> parseNetwork(String text) {
    String[] parts = text.split("/", 2);
    InetAddress address = NetUtil.createInetAddressFromIpAddressString(parts[0]);
    if (address == null) {
      return Optional.empty();
    }
    long bits = (long) Byte.SIZE * address.getAddress().length;
    return (parts.length == 1 ? Optional.of(bits) : parseLong(parts[1]))
        .filter(prefix -> prefix >= 0 && prefix <= bits)
        .map(prefix -> new IpSubnetFilterRule(address, prefix.intValue(), IpFilterRuleType.ACCEPT));
  }

  private static Optional<Long> parseLong(String text) {
    try {
      return Optional.of(Long.parseLong(text));
    } catch (NumberFormatException e) {
      return Optional.empty();
    }
  }

  static Optional<URI> parseSafeUrl(String text) {
    try {
      return Optional.of(new URI(text))
          .filter(url -> url.getHost() != null && url.getUserInfo() == null)
          .filter(
              url ->
                  "https".equals(url.getScheme())
                      || ("http".equals(url.getScheme())
                          && url.getHost().matches("localhost|127(\\.\\d+){3}|\\[::1]")));
    } catch (URISyntaxException e) {
      return Optional.empty();
    }
  }

  private static Optional<Path> parsePath(String text) {
    if (text.isEmpty() || text.chars().anyMatch(Character::isISOControl)) {
      return Optional.empty();
    }
    // No shell expands a path in a config file, and nobody wants a folder called "~".
    boolean inHome = text.equals("~") || text.startsWith("~/");
    try {
      return Optional.of(
          Path.of(inHome ? System.getProperty("user.home") + text.substring(1) : text));
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }

  /** Gives the form that browsers send: lower case, with no default port and no final slash. */
  private static Optional<String> parseOrigin(String text) {
    Matcher parts = ORIGIN_SYNTAX.matcher(text.toLowerCase(Locale.ROOT));
    if (!parts.matches() || HostPort.parseHost(parts.group(2)).isEmpty()) {
      return Optional.empty();
    }
    String scheme = parts.group(1);
    String origin = scheme + "://" + parts.group(2);
    if (parts.group(3) == null) {
      return Optional.of(origin);
    }
    int port = Integer.parseInt(parts.group(3));
    if (port < 1 || port > HostPort.MAX_PORT) {
      return Optional.empty();
    }
    boolean implied =
        (scheme.equals("http") && port == 80) || (scheme.equals("https") && port == 443);
    return Optional.of(implied ? origin : origin + ":" + port);
  }
}
