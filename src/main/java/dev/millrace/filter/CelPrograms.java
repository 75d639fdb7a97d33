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
import dev.millrace.filter.Filter.Verdict;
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
          .setStandardFunctions(Meter.unmeteredFunctions())
          .addFunctionBindings(Meter.meteredFunctions())
          .build();

  private CelPrograms() {}

  static Function<Subject, Verdict> compile(String source) {
    try {
      CelAbstractSyntaxTree tree = MixedEquality.check(COMPILER, COMPILER.parse(source).getAst());
      CelType type = tree.getResultType();
      if (!type.equals(SimpleType.BOOL) && !type.equals(SimpleType.DYN)) {
        throw new BadFilter(
            "A filter must give true or false, and this one gives a " + type.name());
      }
      Map<String, Pattern> patterns = Patterns.compileAllIn(tree);
      CelRuntime.Program program = RUNTIME.createProgram(tree);
      return subject -> evaluate(program, patterns, subject);
    } catch (CelValidationException wrong) {
      throw new BadFilter(describe("filter", wrong.getErrors().get(0)));
    } catch (CelEvaluationException wrong) {
      throw new BadFilter("The filter cannot be used: " + wrong.getMessage());
    }
  }

  static Mapping.Program compileMapping(String source) {
    try {
      CelAbstractSyntaxTree tree = MixedEquality.check(COMPILER, COMPILER.parse(source).getAst());
      Map<String, Pattern> patterns = Patterns.compileAllIn(tree);
      CelRuntime.Program program = RUNTIME.createProgram(tree);
      return subject -> {
        Meter.begin(patterns);
        try {
          return program.eval(subject::find);
        } catch (CelEvaluationException | RuntimeException cannot) {
          throw new Mapping.Failure(String.valueOf(cannot.getMessage()));
        }
      };
    } catch (CelValidationException wrong) {
      throw new BadFilter(describe("map", wrong.getErrors().get(0)));
    } catch (CelEvaluationException wrong) {
      throw new BadFilter("The map cannot be used: " + wrong.getMessage());
    }
  }

  private static Verdict evaluate(
      CelRuntime.Program program, Map<String, Pattern> patterns, Subject subject) {
    Meter.begin(patterns);
    try {
      if (program.eval(subject::find) instanceof Boolean matches) {
        return matches ? Verdict.MATCH : Verdict.NO_MATCH;
      }
      return Verdict.CANNOT_EVALUATE;
    } catch (CelEvaluationException | RuntimeException cannot) {
      return Verdict.CANNOT_EVALUATE;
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
