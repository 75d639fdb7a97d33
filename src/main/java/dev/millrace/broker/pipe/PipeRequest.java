package dev.millrace.broker.pipe;

import dev.millrace.bus.Request;
import dev.millrace.model.Principal;
import dev.millrace.model.WireId;
import java.util.List;
import java.util.Map;

/**
 * Requests to a node's pipe verticle. Each response reports on the pipes that the request is about.
 */
public sealed interface PipeRequest extends Request<List<PipeReport>> {
  @WireId(550)
  record ListAll() implements PipeRequest {}

  @WireId(551)
  record Describe(String name) implements PipeRequest {}

  /**
   * Makes a pipe or, with {@code replace}, changes one.
   *
   * @param owner the user who sends the request
   * @param fields by dotted name
   */
  @WireId(552)
  record Declare(String name, Principal owner, Map<String, String> fields, boolean replace)
      implements PipeRequest {}

  @WireId(553)
  record Control(String name, Action action) implements PipeRequest {}

  /** The response is empty. */
  @WireId(554)
  record Delete(String name) implements PipeRequest {}

  /** Has the pipe act as {@code owner}, who sends the request, and changes nothing else. */
  @WireId(556)
  record Adopt(String name, Principal owner) implements PipeRequest {}

  /**
   * For metrics: the pipes whose groups this node coordinates, with only the stored counts, which
   * never go back.
   */
  @WireId(557)
  record ListCoordinated() implements PipeRequest {}

  enum Action {
    @WireId(0)
    PAUSE,
    /** Also starts a pipe that has failed. */
    @WireId(1)
    RESUME,
    /** Sends the dead letters that there are now through the pipe again. */
    @WireId(2)
    RESEND
  }
}
