package dev.millrace.filter.function;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Plain texts of which a string must contain one to match a regular expression. Looking for them is
 * many times faster than RE2/J, and rules most strings out.
 */
final class RequiredText {
  private static final String IGNORE_CASE = "(?i)";

  /** With any of these, a bar need not part the whole expression. */
  private static final CharMatcher MAY_HIDE_A_BAR = CharMatcher.anyOf("([\\");

  /**
   * The plain characters that an alternative begins with, less the last if anything follows that
   * could make it optional: a count, or a flag or an empty quotation that a count can reach over.
   */
  private static final Pattern START =
      Pattern.compile("(?:\\^|\\.\\*|\\\\b)*+([\\w ,:;/@#=-]+)(?![?*+{(]|\\\\Q)");

  private final boolean ignoresCase;

  /** Empty if nothing is known. */
  private final List<String> texts = new ArrayList<>();

  RequiredText(String regex) {
    ignoresCase = regex.startsWith(IGNORE_CASE);
    String body = ignoresCase ? regex.substring(IGNORE_CASE.length()) : regex;
    if (body.contains("|") && MAY_HIDE_A_BAR.matchesAnyOf(body)) {
      return;
    }
    for (String alternative : Splitter.on('|').split(body)) {
      Matcher start = START.matcher(alternative);
      if (!start.lookingAt()) {
        texts.clear();
        return;
      }
      texts.add(ignoresCase ? Ascii.toLowerCase(start.group(1)) : start.group(1));
    }
  }

  boolean mayMatch(String text) {
    // A few letters beyond ASCII are cases of k and s.
    if (texts.isEmpty() || (ignoresCase && !CharMatcher.ascii().matchesAllOf(text))) {
      return true;
    }
    String searched = ignoresCase ? Ascii.toLowerCase(text) : text;
    for (int i = 0; i < texts.size(); i++) {
      if (searched.contains(texts.get(i))) {
        return true;
      }
    }
    return false;
  }
}
