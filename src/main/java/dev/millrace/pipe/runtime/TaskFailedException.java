package dev.millrace.pipe.runtime;

/** The pipe cannot go on until someone has seen to it. */
final class TaskFailedException extends Exception {
  private static final long serialVersionUID = 1L;

  TaskFailedException(String reason) {
    super(reason, null, false, false);
  }
}
