package dev.millrace.filter;

import com.google.re2j.Pattern;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelIssue;
import dev.cel.common.CelOptions;
import dev.cel.common.CelValidationException;
import dev.cel.common.types.CelType;
import dev.cel.common.types.MapType;
import dev.cel.common.types.SimpleType;
import dev.cel.compiler.CelCompiler;
import dev.cel.compiler.CelCompilerFactory;
import dev.cel.parser.CelStandardMacro;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelRuntime;
import dev.cel.runtime.CelRuntimeFactory;
import dev.millrace.filter.Filter.Result;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The CEL environment of filters. CEL is loaded when this class is. */
final class CelPrograms {
  private static final List<String> COMPREHENSIONS =
      List.of("'all'", "'exists'", "'exists_one'", "'map'", "'filter'");

  private static final CelOptions OPTIONS =
      CelOptions.current()
          .enableHeterogeneousNumericComparisons(true)
          .enableComprehension(false)
          .maxParseRecursionDepth(64)
          .build();

  private static final CelCompiler COMPILER =
      CelCompilerFactory.standardCelCompilerBuilder()
          .setOptions(OPTIONS)
          .setStandardMacros(CelStandardMacro.HAS)
          .addVar("key", SimpleType.DYN)
          .addVar("value", SimpleType.DYN)
          .addVar("headers", MapType.create(SimpleType.STRING, SimpleType.DYN))
          .addVar("deleted", SimpleType.BOOL)
          .addVar("timestamp", SimpleType.INT)
          .addVar("partition", SimpleType.INT)
          .addVar("offset", SimpleType.INT)
          .build();

  private static final CelRuntime RUNTIME =
      CelRuntimeFactory.standardCelRuntimeBuilder()
          .setOptions(OPTIONS)
          .setStandardEnvironmentEnabled(false)
          .setStandardFunctions(CostBudget.unmeteredFunctions())
          .addFunctionBindings(CostBudget.meteredFunctions())
          .build();

  private CelPrograms() {}

  static Function<FilterInput, Result> compile(String source) {
    try {
      CelAbstractSyntaxTree tree =
          MixedNumberEquality.check(COMPILER, COMPILER.parse(source).getAst());
      CelType type = tree.getResultType();
      if (!type.equals(SimpleType.BOOL) && !type.equals(SimpleType.DYN)) {
        throw new InvalidExpressionException(
            "A filter must give true or false, and this one gives a " + type.name());
      }
      Map<String, Pattern> patterns = RegexLiterals.compileAllIn(tree);
      CelRuntime.Program program = RUNTIME.createProgram(tree);
      return input -> evaluate(program, patterns, input);
    } catch (CelValidationException e) {
      throw new InvalidExpressionException(describe("filter", e.getErrors().get(0)));
    } catch (CelEvaluationException e) {
      throw new InvalidExpressionException("The filter cannot be used: " + e.getMessage());
    }
  }

  static ValueMapper.Program compileMapping(String source) {
    try {
      CelAbstractSyntaxTree tree =
          MixedNumberEquality.check(COMPILER, COMPILER.parse(source).getAst());
      Map<String, Pattern> patterns = RegexLiterals.compileAllIn(tree);
      CelRuntime.Program program = RUNTIME.createProgram(tree);
      return input -> {
        CostBudget.begin(patterns);
        try {
          return program.eval(input::find);
        } catch (CelEvaluationException | RuntimeException e) {
          throw new ValueMapper.EvaluationException(String.valueOf(e.getMessage()));
        }
      };
    } catch (CelValidationException e) {
      throw new InvalidExpressionException(describe("map", e.getErrors().get(0)));
    } catch (CelEvaluationException e) {
      throw new InvalidExpressionException("The map cannot be used: " + e.getMessage());
    }
  }

  private static Result evaluate(
      CelRuntime.Program program, Map<String, Pattern> patterns, FilterInput input) {
    CostBudget.begin(patterns);
    try {
      if (program.eval(input::find) instanceof Boolean matches) {
        return matches ? Result.MATCH : Result.NO_MATCH;
      }
      return Result.CANNOT_EVALUATE;
    } catch (CelEvaluationException | RuntimeException e) {
      return Result.CANNOT_EVALUATE;
    }
  }

  private static String describe(String what, CelIssue issue) {
    String message = issue.getMessage().replace(" (in container '')", "");
    int column = issue.getSourceLocation().getColumn();
    int line = issue.getSourceLocation().getLine();
    String place =
        (line > 1 ? " on line " + line : "") + (column >= 0 ? " at column " + (column + 1) : "");
    return "The " + what + " is wrong" + place + ": " + message + hint(message);
  }

  private static String hint(String message) {
    if (!message.startsWith("undeclared reference")) {
      return "";
    }
    return COMPREHENSIONS.stream().anyMatch(message::endsWith)
        ? ". Filters have no loops over lists; \"in\" tests for an item"
        : ". A filter sees key, value, headers, deleted, timestamp, partition and offset";
  }
}
