package dev.millrace.config;

import dev.millrace.model.StartupException;

/**
 * A setting's value as the user gave it, before it is parsed.
 *
 * @param isList the text is a YAML list's items, joined with commas
 * @param written the text before variables were expanded
 * @param source where it was set: a file and line, a variable, or {@code --set}
 */
record RawSetting(String key, String text, boolean isList, String source, String written) {
  private static final int MAX_QUOTED_CHARS = 200;

  RawSetting(String key, String text, String source) {
    this(key, text, false, source);
  }

  RawSetting(String key, String text, boolean isList, String source) {
    this(key, text, isList, source, text);
  }

  <T> T parse(SettingType<T> type) {
    if (isList && !type.isList()) {
      throw invalid("expected " + type.expected() + ", not a list");
    }
    return type.parser()
        .apply(text.strip())
        .orElseThrow(() -> invalid("expected " + type.expected()));
  }

  StartupException invalid(String reason) {
    return new StartupException(
        source + ": " + key + " is " + (isSecret() ? Secret.HIDDEN : quote(text)) + "; " + reason);
  }

  /** The text, unless that is a secret. */
  String displayText() {
    return isSecret() ? Secret.HIDDEN : text.strip();
  }

  private boolean isSecret() {
    // A URL can have a password before its host, or a key in its query.
    return Secret.isKey(key) || (key.endsWith("url") && (text.contains("@") || text.contains("?")));
  }

  /** Quotes a user's text so that it stays on one short line, and nothing in it is invisible. */
  static String quote(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (int i = 0; i < Math.min(text.length(), MAX_QUOTED_CHARS); i++) {
      char c = text.charAt(i);
      boolean invisible =
          Character.isISOControl(c)
              || Character.getType(c) == Character.FORMAT
              || (c != ' ' && Character.isSpaceChar(c));
      quoted.append(invisible ? String.format("\\u%04x", (int) c) : c);
    }
    return quoted.append(text.length() > MAX_QUOTED_CHARS ? "...\"" : "\"").toString();
  }
}
