package dev.millrace.broker.pipe;

import dev.millrace.bus.Request;
import dev.millrace.model.Principal;
import java.util.List;
import java.util.Map;

/** What a node's pipes can be asked. Each is answered with the pipes that it is about. */
public sealed interface PipeRequest extends Request<List<PipeReport>> {
  record ListAll() implements PipeRequest {}

  record Describe(String name) implements PipeRequest {}

  /**
   * Makes a pipe or, with {@code replace}, changes one.
   *
   * @param owner the user who asks
   * @param fields by dotted name
   */
  record Declare(String name, Principal owner, Map<String, String> fields, boolean replace)
      implements PipeRequest {}

  record Control(String name, Action action) implements PipeRequest {}

  /** Answered with no pipe. */
  record Delete(String name) implements PipeRequest {}

  enum Action {
    PAUSE,
    /** Also starts a pipe that has failed. */
    RESUME,
    /** Sends the dead letters that there are now through the pipe again. */
    RESEND
  }
}
