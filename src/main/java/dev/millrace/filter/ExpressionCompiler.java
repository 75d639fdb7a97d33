package dev.millrace.filter;

import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelOptions;
import dev.cel.common.CelValidationException;
import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.values.NullValue;
import dev.cel.parser.CelParser;
import dev.cel.parser.CelParserFactory;
import dev.cel.parser.CelStandardMacro;
import dev.millrace.filter.Expression.Call;
import dev.millrace.filter.Expression.Constant;
import dev.millrace.filter.Expression.ListOf;
import dev.millrace.filter.function.CostBudget;
import dev.millrace.filter.function.Functions;
import dev.millrace.filter.function.Overload;
import dev.millrace.filter.value.ExactNumber;
import dev.millrace.filter.value.Failure;
import dev.millrace.filter.value.FieldName;
import dev.millrace.filter.value.Type;
import dev.millrace.record.RecordContents;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses an expression, checks its names and types, and works out the parts that are constant. */
final class ExpressionCompiler {
  private static final CelParser PARSER =
      CelParserFactory.standardCelParserBuilder()
          .setOptions(
              CelOptions.current().enablePrattParser(true).maxParseRecursionDepth(64).build())
          .setStandardMacros(CelStandardMacro.HAS)
          .build();

  private static final FilterInput NO_RECORD =
      new FilterInput(0, 0, new RecordContents(0, null, null, List.of()));

  private final SourceText source;
  private final Map<Long, Integer> positions;
  private final RegexLiterals patterns = new RegexLiterals();

  private ExpressionCompiler(SourceText source, Map<Long, Integer> positions) {
    this.source = source;
    this.positions = positions;
  }

  /**
   * @param what "filter" or "map", for messages
   * @throws InvalidExpressionException if the text is wrong
   */
  static Expression compile(String what, String text) {
    var source = new SourceText(what, text);
    try {
      CelAbstractSyntaxTree tree = PARSER.parse(source.forParser()).getAst();
      return new ExpressionCompiler(source, tree.getSource().getPositionsMap())
          .compile(tree.getExpr());
    } catch (CelValidationException e) {
      throw SyntaxErrors.explain(source, e.getErrors().get(0));
    }
  }

  private Expression compile(CelExpr node) {
    return switch (node.getKind()) {
      case CONSTANT -> constant(valueOf(node));
      case IDENT -> name(node);
      case SELECT -> select(node);
      case CALL -> call(node);
      case LIST -> {
        var list = new ListOf(compileAll(node.list().elements().stream()));
        yield folded(list, list.items());
      }
      case MAP -> {
        var entries =
            new ListOf(
                compileAll(
                    node.map().entries().stream()
                        .flatMap(entry -> Stream.of(entry.key(), entry.value()))));
        yield folded(new Expression.MapOf(entries), entries.items());
      }
      default -> throw error(node, "write an object without a name before it: {\"a\": 1}");
    };
  }

  private List<Expression> compileAll(Stream<CelExpr> nodes) {
    return nodes.map(this::compile).toList();
  }

  private Object valueOf(CelExpr node) {
    CelConstant constant = node.constant();
    return switch (constant.getKind()) {
      case BOOLEAN_VALUE -> constant.booleanValue();
      case STRING_VALUE -> constant.stringValue();
      case BYTES_VALUE -> constant.bytesValue();
      case INT64_VALUE -> number(node, constant.int64Value() < 0);
      case DOUBLE_VALUE -> number(node, constant.doubleValue() < 0);
      default -> NullValue.NULL_VALUE;
    };
  }

  private ExactNumber number(CelExpr placeholder, boolean isNegative) {
    ExactNumber number = source.numberAt(positionOf(placeholder));
    return isNegative ? number.negated() : number;
  }

  private Expression name(CelExpr node) {
    // CEL allows a dot before a name.
    String name = node.ident().name().replace(".", "");
    for (FilterInput.Variable variable : FilterInput.Variable.values()) {
      if (variable.spelling.equals(name)) {
        return new Expression.Lookup(variable);
      }
    }
    Type.Name type = Type.named(name);
    if (type != null) {
      return constant(type);
    }
    throw error(
        node,
        source.charBefore(positionOf(node)) == '-'
            ? "put a name with a hyphen in quotes: value[\"a-" + name + "\"]"
            : Hints.unknownName(name));
  }

  private Expression select(CelExpr node) {
    Type.Name type = Type.named(dottedName(node));
    if (type != null) {
      return constant(type);
    }
    Expression owner = compile(node.select().operand());
    var field = new FieldName(node.select().field());
    boolean isKey = owner.equals(new Expression.Lookup(FilterInput.Variable.KEY));
    if (!owner.type().mayBe(Type.MAP) || (isKey && field.name().equals("length"))) {
      throw error(
          node,
          field.name().equals("length")
              ? "write size(x) instead of x.length"
              : owner.type().description() + " has no fields");
    }
    return node.select().testOnly()
        ? new Expression.Has(owner, field)
        : new Expression.Select(owner, field);
  }

  private Expression call(CelExpr node) {
    CelExpr.CelCall call = node.call();
    String name = call.function();
    List<Overload> overloads =
        call.target().isPresent() ? Functions.method(name) : Functions.global(name);
    if (overloads.isEmpty() && !Set.of("_&&_", "_||_", "_?_:_", "matches").contains(name)) {
      throw error(node, Hints.unknownFunction(name));
    }
    List<Expression> arguments =
        compileAll(Stream.concat(call.target().stream(), call.args().stream()));
    Object last =
        arguments.size() == 2 && arguments.get(1) instanceof Constant constant
            ? constant.value()
            : null;
    switch (name) {
      case "_&&_", "_||_" -> {
        return new Expression.Logical(
            name.equals("_||_"),
            condition(node, arguments.get(0)),
            condition(node, arguments.get(1)));
      }
      case "_?_:_" -> {
        return new Expression.Conditional(
            condition(node, arguments.get(0)), arguments.get(1), arguments.get(2));
      }
      case "matches" -> {
        if (!(last instanceof String pattern)) {
          throw error(node, "the pattern given to matches must be a string in quotes");
        }
        overloads =
            List.of(Functions.matches(patterns.compile(pattern, problem -> error(node, problem))));
      }
      case "_[_]" -> {
        if (last instanceof String field && arguments.get(0).type().mayBe(Type.MAP)) {
          return new Expression.Select(arguments.get(0), new FieldName(field));
        }
      }
      case "@in" -> {
        if (last instanceof List<?> items) {
          requireComparable(node, arguments.get(0).type(), items.stream().map(Type::of).toList());
          overloads = List.of(Functions.in(items));
        }
      }
      case "_==_", "_!=_" ->
          requireComparable(node, arguments.get(0).type(), List.of(arguments.get(1).type()));
      default -> {}
    }
    return folded(overloaded(node, overloads, arguments), arguments);
  }

  private Call overloaded(CelExpr node, List<Overload> overloads, List<Expression> arguments) {
    String name = node.call().function();
    List<Type> types = arguments.stream().map(Expression::type).toList();
    if (overloads.stream().noneMatch(each -> types.size() == (each.second() == null ? 1 : 2))) {
      throw error(node, name + " does not take " + node.call().args().size() + " argument(s)");
    }
    List<Overload> fitting = overloads.stream().filter(each -> each.mayTake(types)).toList();
    if (fitting.isEmpty()) {
      throw wrongTypes(node, types.get(0), types.size() == 2 ? types.get(1) : null);
    }
    return new Call(name, fitting, arguments.get(0), types.size() == 2 ? arguments.get(1) : null);
  }

  /** Values of different types are never equal, so to compare them is a mistake. */
  private void requireComparable(CelExpr node, Type type, List<Type> others) {
    if (type != Type.NULL
        && !others.isEmpty()
        && others.stream().noneMatch(other -> other == Type.NULL || other.mayBe(type))) {
      throw wrongTypes(node, type, others.get(0));
    }
  }

  private Expression condition(CelExpr node, Expression side) {
    if (!side.type().mayBe(Type.BOOL)) {
      throw error(
          node,
          "a condition must give true or false, not "
              + side.type().description()
              + "; write x == a || x == b, or x in [a, b]");
    }
    return side;
  }

  private InvalidExpressionException wrongTypes(CelExpr node, Type first, @Nullable Type second) {
    String name = node.call().function();
    return error(node, Hints.cannotTake(name, first, second) + Hints.forTypes(name, first, second));
  }

  private InvalidExpressionException error(CelExpr node, String problem) {
    return source.error(positionOf(node), problem);
  }

  private int positionOf(CelExpr node) {
    return positions.getOrDefault(node.id(), 0);
  }

  /**
   * A constant in the expression's place, if all its parts are. A failure is left for each record.
   */
  private static Expression folded(Expression expression, List<Expression> parts) {
    if (!parts.stream().allMatch(Constant.class::isInstance)) {
      return expression;
    }
    Object value = expression.evaluate(NO_RECORD, new CostBudget());
    return value instanceof Failure ? expression : new Constant(value, expression.type());
  }

  private static Constant constant(Object value) {
    return new Constant(value, Type.of(value));
  }

  private static String dottedName(CelExpr node) {
    return node.getKind() == CelExpr.ExprKind.Kind.SELECT
        ? dottedName(node.select().operand()) + "." + node.select().field()
        : node.identOrDefault().name();
  }
}
