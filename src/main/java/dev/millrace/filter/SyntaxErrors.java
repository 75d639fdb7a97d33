package dev.millrace.filter;

import dev.cel.common.CelIssue;
import dev.millrace.filter.SourceText.Kind;
import dev.millrace.filter.SourceText.Token;
import dev.millrace.json.JsonValue;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Explains why CEL's parser refused an expression, by what its author should type instead. */
final class SyntaxErrors {
  private static final String OPENERS = "([{";
  private static final String CLOSERS = ")]}";

  private SyntaxErrors() {}

  static InvalidExpressionException explain(SourceText source, CelIssue issue) {
    List<Token> tokens = source.tokens();
    int position =
        source.positionOf(
            issue.getSourceLocation().getLine(), issue.getSourceLocation().getColumn());
    Deque<Token> open = new ArrayDeque<>();
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      String problem = problemOf(token, textAt(tokens, i - 1), textAt(tokens, i + 1));
      if (problem == null && token.kind() == Kind.SYMBOL) {
        problem = bracketProblem(token, open);
      }
      if (problem != null) {
        return source.error(token.at(), problem);
      }
    }
    if (!open.isEmpty()) {
      return source.error(
          open.element().at(),
          "this " + open.element().text() + " is never closed; add " + closerOf(open.element()));
    }
    return source.error(position, problemAt(tokens, position, issue.getMessage()));
  }

  /** What is wrong with a token wherever it stands, mostly a habit from another language. */
  private static @Nullable String problemOf(Token token, String before, String after) {
    String text = token.text();
    boolean isField = before.equals(".");
    return switch (token.kind()) {
      case SYMBOL -> symbolProblem(text, before);
      case WORD -> isField ? fieldProblem(text) : wordProblem(text, after);
      case NUMBER ->
          text.startsWith(".") && endsOperand(before)
              ? "write [" + text.substring(1) + "] for an item of a list"
              : null;
      case STRING, COMMENT -> null;
    };
  }

  private static @Nullable String symbolProblem(String symbol, String before) {
    return switch (symbol) {
      case "===", "=" -> instead("==", symbol);
      case "!==", "<>", "≠" -> instead("!=", symbol);
      case "=<", "≤" -> instead("<=", symbol);
      case "≥" -> instead(">=", symbol);
      case "=>" -> instead(">=", symbol) + ". There are no functions of your own, and no loops";
      case "&" -> instead("&&", symbol);
      case "|" -> instead("||", symbol);
      case "−", "–" -> instead("-", symbol);
      case "=~", "~" -> Hints.MATCHES;
      case "/" -> endsOperand(before) ? null : Hints.MATCHES;
      case "?." -> instead(".", symbol) + "; has(value.a) tests for a field";
      case "??" -> "write has(value.a) ? value.a : 0 instead of value.a ?? 0";
      case "**", "^" -> "there are no powers; write x * x";
      case ";" -> "leave out the ; and join conditions with && or ||";
      case "\"", "'" -> "this string is never closed; add " + symbol + " at its end";
      case "“", "”", "„", "‘", "’", "«", "»", "`" -> instead("a straight quote, \",", symbol);
      case "$", "@", "#", "\\" ->
          "leave out the " + symbol + "; write value.name or value[\"name\"] for a field";
      default -> {
        int character = symbol.codePointAt(0);
        if (character > ' ' && character <= '~') {
          yield null;
        }
        yield Character.isLetter(character)
            ? "put a name with " + symbol + " in quotes: value[\"" + symbol + "\"]"
            : "remove the character U+%04X, or put it in a string".formatted(character);
      }
    };
  }

  private static @Nullable String fieldProblem(String name) {
    return Set.of("in", "true", "false", "null").contains(name)
        ? instead("[\"" + name + "\"]", "." + name)
        : null;
  }

  private static @Nullable String wordProblem(String word, String after) {
    if (word.startsWith("`")) {
      return instead("straight quotes, \",", "backticks");
    }
    return switch (word.toLowerCase(Locale.ROOT)) {
      case "and" -> instead("&&", word);
      case "or" -> instead("||", word);
      case "not" ->
          after.equalsIgnoreCase("in")
              ? instead("!(x in list)", "x not in list")
              : instead("!", word);
      case "is" -> after.equalsIgnoreCase("not") ? instead("!=", "is not") : instead("==", word);
      case "eq", "equals" -> instead("==", word);
      case "in" -> word.equals("in") ? null : instead("in", word);
      case "between" -> instead("x >= a && x <= b", "x between a and b");
      case "like", "ilike" ->
          "write x.contains(\"a\"), x.startsWith(\"a\") or x.matches(\"a.*b\") instead of " + word;
      case "contains", "startswith", "endswith", "matches" ->
          after.equals("(") ? null : instead("x." + word + "(\"a\")", "x " + word + " \"a\"");
      case "if", "then", "else" -> instead("condition ? a : b", word);
      case "select", "where", "return" -> "leave out " + word + ", and write only the expression";
      default -> null;
    };
  }

  private static @Nullable String bracketProblem(Token token, Deque<Token> open) {
    String text = token.text();
    if (OPENERS.contains(text)) {
      open.push(token);
    } else if (CLOSERS.contains(text)) {
      if (open.isEmpty()) {
        return "this " + text + " closes nothing; remove it";
      }
      String expected = closerOf(open.pop());
      return expected.equals(text) ? null : instead(expected, text);
    } else if (text.equals(",") && open.isEmpty()) {
      return "join conditions with && or ||, not with a comma";
    }
    return null;
  }

  /** For tokens that are each sound, but in a wrong order. */
  private static String problemAt(List<Token> tokens, int position, String parserMessage) {
    int index = (int) tokens.stream().filter(token -> token.at() < position).count();
    String before = textAt(tokens, index - 1);
    String here = textAt(tokens, index);
    String message = parserMessage.toLowerCase(Locale.ROOT);
    if (message.contains("limit")) {
      return "it is nested too deeply, or has too long a chain of operators";
    } else if (message.contains("has()")) {
      return "has takes a field, as in has(value.a); for any other name, write \"a-b\" in value";
    } else if (message.contains("reserved")) {
      return Hints.unknownName(here);
    } else if (message.contains("escape") || message.contains("unicode")) {
      return "a backslash in this string begins no valid escape; write \\\\, or put r before the string: r\"\\d+\"";
    } else if (message.contains("':'")) {
      return "a : is missing, as in condition ? a : b, or {\"name\": a}";
    } else if (tokens.isEmpty()) {
      return "it is empty";
    } else if (before.equals(".")) {
      return "write a field's name after the dot";
    } else if (!endsOperand(before)) {
      return here.isEmpty()
          ? "write a value after " + before
          : "write a value before " + JsonValue.quote(here);
    } else if (here.equals(",")) {
      return "write a list in square brackets: [a, b]";
    }
    return "write an operator such as == or &&, or a comma, before " + JsonValue.quote(here);
  }

  private static boolean endsOperand(String token) {
    if (token.isEmpty() || token.equals("in")) {
      return false;
    }
    char last = token.charAt(token.length() - 1);
    return Character.isLetterOrDigit(last) || "_\"'`)]}".indexOf(last) >= 0;
  }

  private static String closerOf(Token opener) {
    return String.valueOf(CLOSERS.charAt(OPENERS.indexOf(opener.text())));
  }

  private static String textAt(List<Token> tokens, int index) {
    return index >= 0 && index < tokens.size() ? tokens.get(index).text() : "";
  }

  private static String instead(String right, String wrong) {
    return "write " + right + " instead of " + wrong;
  }
}
