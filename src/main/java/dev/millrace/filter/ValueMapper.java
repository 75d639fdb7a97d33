package dev.millrace.filter;

import dev.millrace.filter.function.CostBudget;
import dev.millrace.filter.value.Failure;
import dev.millrace.filter.value.ResultWriter;

/** A compiled expression that gives a record's new value, for any thread. */
public final class ValueMapper {
  /** The expression has no result for a record. */
  public static final class EvaluationException extends Exception {
    private static final long serialVersionUID = 1L;

    EvaluationException(String reason) {
      super(reason, null, false, false);
    }
  }

  private final Expression expression;

  private ValueMapper(Expression expression) {
    this.expression = expression;
  }

  /**
   * Call it on a worker thread, as {@link Filter#compile}.
   *
   * @throws InvalidExpressionException if the source is wrong
   */
  public static ValueMapper compile(String source) {
    if (source.length() > Filter.MAX_LENGTH) {
      throw new InvalidExpressionException(
          "The map has %d characters, and the limit is %d"
              .formatted(source.length(), Filter.MAX_LENGTH));
    }
    return new ValueMapper(ExpressionCompiler.compile("map", source));
  }

  /** A string or bytes become the payload as they are, and all else becomes JSON. */
  public byte[] apply(FilterInput input) throws EvaluationException {
    Object result = expression.evaluate(input, new CostBudget());
    if (result instanceof Failure failure) {
      throw new EvaluationException(failure.reason());
    }
    try {
      return ResultWriter.payloadOf(result);
    } catch (IllegalArgumentException e) {
      throw new EvaluationException(String.valueOf(e.getMessage()));
    }
  }
}
