package dev.millrace.filter;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.navigation.CelNavigableAst;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;

/** A filter's regular expressions. They must be literals, so that they are compiled only once. */
final class RegexLiterals {
  private static final int MAX_PROGRAM_SIZE = 2000;
  private static final double MAX_EXPANDED_LENGTH = 200_000;

  /** Group 1 is there if the count may apply to more than one character or class. */
  private static final java.util.regex.Pattern COUNT =
      java.util.regex.Pattern.compile("([)E])?\\{(?:\\d+,)?(\\d+),?}");

  private RegexLiterals() {}

  static Map<String, Pattern> compileAllIn(CelAbstractSyntaxTree tree) {
    Map<String, Pattern> patterns = new HashMap<>();
    CelNavigableAst.fromAst(tree)
        .getRoot()
        .allNodes()
        .map(node -> node.expr().callOrDefault())
        .filter(call -> call.function().equals("matches"))
        .forEach(call -> patterns.computeIfAbsent(literal(call.args()), RegexLiterals::compile));
    if (patterns.values().stream().mapToInt(Pattern::programSize).sum() > MAX_PROGRAM_SIZE) {
      throw tooComplex();
    }
    return patterns;
  }

  private static String literal(List<CelExpr> arguments) {
    CelConstant pattern = arguments.get(arguments.size() - 1).constantOrDefault();
    if (pattern.getKind() != CelConstant.Kind.STRING_VALUE) {
      throw new InvalidExpressionException(
          "The pattern given to matches must be a string in quotes");
    }
    return pattern.stringValue();
  }

  private static Pattern compile(String source) {
    if (maxExpandedLength(source) > MAX_EXPANDED_LENGTH) {
      throw tooComplex();
    }
    try {
      return Pattern.compile(source);
    } catch (PatternSyntaxException e) {
      throw new InvalidExpressionException(
          "The filter has a wrong regular expression: " + e.getMessage());
    }
  }

  /** RE2/J writes counted repeats out in full, so nested ones must be caught before it starts. */
  private static double maxExpandedLength(String source) {
    double ofGroups = 1;
    double ofAtoms = 0;
    for (Matcher count = COUNT.matcher(source); count.find(); ) {
      double times = Math.max(1, Double.parseDouble(count.group(2)));
      if (count.group(1) == null) {
        ofAtoms += times;
      } else {
        ofGroups *= times;
      }
    }
    return (source.length() + ofAtoms) * ofGroups;
  }

  private static InvalidExpressionException tooComplex() {
    return new InvalidExpressionException(
        "The filter's regular expressions are too complex; use smaller counts");
  }
}
