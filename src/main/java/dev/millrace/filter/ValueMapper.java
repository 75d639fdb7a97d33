package dev.millrace.filter;

/** A compiled expression that gives a record's new value, for any thread. */
public final class ValueMapper {
  /** The expression has no result for a record. */
  public static final class EvaluationException extends Exception {
    private static final long serialVersionUID = 1L;

    EvaluationException(String reason) {
      super(reason, null, false, false);
    }
  }

  interface Program {
    Object evaluate(FilterInput input) throws EvaluationException;
  }

  private final Program program;

  private ValueMapper(Program program) {
    this.program = program;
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
    return new ValueMapper(CelPrograms.compileMapping(source));
  }

  /** A string or bytes become the payload as they are, and all else becomes JSON. */
  public byte[] apply(FilterInput input) throws EvaluationException {
    return new CelResultWriter(input).payloadOf(program.evaluate(input));
  }
}
