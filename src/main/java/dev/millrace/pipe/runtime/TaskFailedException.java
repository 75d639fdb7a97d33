package dev.millrace.pipe.runtime;

/** The task cannot go on until an operator has fixed the cause. It is not retried. */
final class TaskFailedException extends Exception {
  private static final long serialVersionUID = 1L;

  TaskFailedException(String reason) {
    super(reason, null, false, false);
  }
}
