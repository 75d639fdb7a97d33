package dev.millrace.filter;

/** A compiled expression that gives a record's new value, for any thread. */
public final class Mapping {
  /** The expression has no result for a record. */
  public static final class Failure extends Exception {
    private static final long serialVersionUID = 1L;

    Failure(String reason) {
      super(reason, null, false, false);
    }
  }

  interface Program {
    Object evaluate(Subject subject) throws Failure;
  }

  private final Program program;

  private Mapping(Program program) {
    this.program = program;
  }

  /**
   * Work for a worker, as compiling a filter is.
   *
   * @throws BadFilter if the source is wrong
   */
  public static Mapping compile(String source) {
    if (source.length() > Filter.MAX_LENGTH) {
      throw new BadFilter(
          "The map has %d characters, and the limit is %d"
              .formatted(source.length(), Filter.MAX_LENGTH));
    }
    return new Mapping(CelPrograms.compileMapping(source));
  }

  /** A string or bytes become the payload as they are, and all else becomes JSON. */
  public byte[] apply(Subject subject) throws Failure {
    return new CelJson(subject).payloadOf(program.evaluate(subject));
  }
}
