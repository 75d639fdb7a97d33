package dev.millrace.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A wrong expression is refused with what to type instead. */
class ErrorMessagesTest {
  @ParameterizedTest
  @CsvSource(
      delimiterString = " -> ",
      quoteCharacter = '§',
      textBlock =
          """
          value.a === 1                 -> at column 9: write == instead of ===
          value.a !== "==="             -> write != instead of !==
          key = "a"                     -> write == instead of =
          key <> "a"                    -> write != instead of <>
          value.a => 1                  -> write >= instead of =>
          value.a ≥ 1                   -> write >= instead of ≥
          value.or and value.b          -> at column 10: write && instead of and
          value.a OR value.b            -> write || instead of OR
          value.a & value.b             -> write && instead of &
          not deleted                   -> write ! instead of not
          not(deleted)                  -> write !(x)
          key not in ["a"]              -> write !(x in list)
          key IN ["a"]                  -> write in instead of IN
          key in ("a", "b")             -> in square brackets
          key in "ab"                   -> write x in [a, b]
          key is not null               -> write != instead of is not
          key like "a%"                 -> x.startsWith("a")
          key contains "a"              -> write x.contains("a")
          key == "a                     -> at column 8: this string is never closed; add "
          key == 'a"                    -> never closed; add '
          key == “a”                    -> write a straight quote
          key == `a`                    -> instead of backticks
          key == a                      -> write value.a for a field, or "a" for text
          mag > 4                       -> The names are key, value
          record.value.a                -> write value.
          value.a == True               -> write true
          value.a == None               -> write null
          value.a == undefined          -> write !has(value.a)
          value.order-id == 1           -> value["a-id"]
          value.größe == 1              -> in quotes
          value.in == 1                 -> write ["in"] instead of .in
          value.tags.0 == 1             -> write [0]
          value?.a == 1                 -> write . instead of ?.
          (value.a ?? 0) > 1            -> has(value.a) ? value.a : 0
          $.a == 1                      -> leave out the $
          value.tags.includes("a")      -> write "a" in x for a list, or x.contains("a")
          key.startswith("a")           -> write x.startsWith("a")
          key.toLowerCase() == "a"      -> (?i)
          key.length > 1                -> write size(x)
          len(key) > 1                  -> write size(x)
          Math.abs(value.a) > 1         -> x < 0 ? -x : x
          frob(key)                     -> there is no function frob
          size(key, 1) > 1              -> size does not take 2
          value.tags.exists(t, t == 1)  -> no loops
          has(value["a"])               -> has takes a field
          /a/.test(key)                 -> x.matches("pattern")
          key.matches("\\d")            -> put r before the string
          key.matches("(")              -> wrong regular expression
          key.matches(value.pattern)    -> must be a string in quotes
          key.matches("((a{1000}){1000}){1000}") -> too complex
          key.matches("a{1000}b{1000}c{1000}")   -> too complex
          value.mag >                   -> at column 12: write a value after >
          && deleted                    -> write a value before "&&"
          value.                        -> a field's name after the dot
          value.a 5                     -> write an operator
          deleted, deleted              -> not with a comma
          deleted;                      -> leave out the ;
          (deleted                      -> this ( is never closed; add )
          deleted)                      -> closes nothing
          key in ["a")                  -> write ] instead of )
          deleted ? true                -> a : is missing
          partition == "2"              -> == cannot take a number and a string; numbers go without quotes
          partition in ["2"]            -> in cannot take a number and a string
          1 < value.a < 3               -> write a < x && x < b
          key == "a" || "b"             -> x in [a, b]
          timestamp.getHours() == 1     -> timestamp(timestamp / 1000)
          value.a > 1e1000              -> 1000 digits at most
          1 + 1                         -> must give true or false
          """)
  void saysWhatToType(String filter, String advice) {
    assertThatThrownBy(() -> Filter.compile(filter))
        .isInstanceOf(InvalidExpressionException.class)
        .hasMessageContaining(advice);
  }

  @Test
  void namesTheLineAndCountsCharacters() {
    assertThatThrownBy(() -> ValueMapper.compile("[\n'😀', 12345 6]"))
        .hasMessageStartingWith("The map is wrong on line 2 at column 12: ");
  }

  @Test
  void noJumbleOfTokensShowsTheParsersTermsOrBreaksAnything() {
    var random = new Random(1);
    List<String> tokens =
        List.of(
            "value key . . ( ) [ ] { } , : ? == && ! - + / in 1 .5 1e 0x 6u 'a' \" ''' r b ` \\ \n // has size matches if é 😀 \0"
                .split(" "));
    for (int round = 0; round < 20_000; round++) {
      String filter =
          Stream.generate(() -> TestRecords.anyOf(random, tokens))
              .limit(random.nextInt(7))
              .collect(Collectors.joining(random.nextBoolean() ? " " : ""));
      try {
        assertThat(Filter.compile(filter).test(TestRecords.withValue("{}"))).isNotNull();
      } catch (InvalidExpressionException refusal) {
        assertThat(refusal.getMessage())
            .as(filter)
            .doesNotContain("token", "EOF", "overload", "_==_", "Syntax");
      } catch (RuntimeException bug) {
        throw new AssertionError(filter, bug);
      }
    }
  }
}
