package dev.millrace.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Rules that make a user's name from a certificate's distinguished name, written as for Kafka's
 * {@code ssl.principal.mapping.rules}. The first whose pattern matches the whole name counts.
 */
public final class CertificateNameRules {
  private static final String KEEP_NAME = "DEFAULT";
  private static final String UP_TO_SLASH = "((?:\\\\.|[^\\\\/])*+)/";
  private static final Pattern RULE =
      Pattern.compile(
          "\\G\\s*(?:%s|RULE:%s%s([LU]?))\\s*(?:,|\\z)"
              .formatted(KEEP_NAME, UP_TO_SLASH, UP_TO_SLASH));

  static final CertificateNameRules DEFAULT = parse(KEEP_NAME).orElseThrow();

  /** {@code letterCase} is L for lower, U for upper, or empty. */
  private record Rule(Pattern pattern, String replacement, String letterCase) {
    String apply(String distinguishedName) {
      String name = pattern.matcher(distinguishedName).replaceAll(replacement);
      return switch (letterCase) {
        case "L" -> name.toLowerCase(Locale.ROOT);
        case "U" -> name.toUpperCase(Locale.ROOT);
        default -> name;
      };
    }
  }

  private final String text;
  private final List<Rule> rules;

  private CertificateNameRules(String text, List<Rule> rules) {
    this.text = text;
    this.rules = rules;
  }

  static Optional<CertificateNameRules> parse(String text) {
    List<Rule> rules = new ArrayList<>();
    int end = 0;
    try {
      for (Matcher found = RULE.matcher(text); found.find(); end = found.end()) {
        rules.add(
            found.group(1) == null
                ? rule("(?s).+", "$0", "")
                : rule(found.group(1), found.group(2), found.group(3)));
      }
    } catch (IllegalArgumentException | IndexOutOfBoundsException invalid) {
      return Optional.empty();
    }
    return rules.isEmpty() || end < text.length()
        ? Optional.empty()
        : Optional.of(new CertificateNameRules(text, rules));
  }

  /** Takes the form of RFC 2253. Empty if no rule matches. */
  public Optional<String> nameOf(String distinguishedName) {
    return rules.stream()
        .filter(rule -> rule.pattern().matcher(distinguishedName).matches())
        .findFirst()
        .map(rule -> rule.apply(distinguishedName));
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof CertificateNameRules those && text.equals(those.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  @Override
  public String toString() {
    return text;
  }

  private static Rule rule(String pattern, String replacement, String letterCase) {
    // Throws now, and not at a login, if the replacement names a group that the pattern lacks.
    var unused = Pattern.compile("|" + pattern).matcher("").replaceFirst(replacement);
    return new Rule(Pattern.compile(pattern), replacement, letterCase);
  }
}
