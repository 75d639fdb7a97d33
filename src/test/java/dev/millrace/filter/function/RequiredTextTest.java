package dev.millrace.filter.function;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RequiredTextTest {
  private static final List<String> PARTS =
      List.of(
          "a", "a", "k", "K", "s", " ", "-", "|", "|", "?", "*", "+", "+?", "{0}", "{0,2}", "{",
          ".", ".*", "^", "$", "(", ")", "(?i)", "(?-i)", "(?:)", "[", "]", "[a|]", "\\", "\\b",
          "\\Q", "\\E", "\\Q\\E");
  private static final List<String> LETTERS =
      List.of("a", "A", "k", "K", "s", " ", "-", "|", "\u212a", "\u017f");

  @Test
  void itRulesOutStringsWithoutTheText() {
    assertThat(new RequiredText("(?i)north|^south.*").mayMatch("due EAST")).isFalse();
    assertThat(new RequiredText("^user-\\d+$").mayMatch("admin-7")).isFalse();
  }

  @Test
  void itNeverRulesOutAMatch() {
    var random = new Random(1);
    for (int round = 0; round < Integer.getInteger("rounds", 20_000); round++) {
      String regex = (random.nextBoolean() ? "(?i)" : "") + join(random, PARTS);
      Pattern pattern;
      try {
        pattern = Pattern.compile(regex);
      } catch (PatternSyntaxException wrong) {
        continue;
      }
      var required = new RequiredText(regex);
      for (int i = 0; i < 8; i++) {
        String text = join(random, LETTERS);
        if (!required.mayMatch(text)) {
          assertThat(pattern.matcher(text).find()).as("%s in %s", regex, text).isFalse();
        }
      }
    }
  }

  private static String join(Random random, List<String> parts) {
    var text = new StringBuilder();
    for (int left = random.nextInt(7); left > 0; left--) {
      text.append(parts.get(random.nextInt(parts.size())));
    }
    return text.toString();
  }
}
