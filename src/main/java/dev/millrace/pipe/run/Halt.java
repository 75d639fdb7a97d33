package dev.millrace.pipe.run;

/** The pipe cannot go on until someone has seen to it. */
final class Halt extends Exception {
  private static final long serialVersionUID = 1L;

  Halt(String reason) {
    super(reason, null, false, false);
  }
}
