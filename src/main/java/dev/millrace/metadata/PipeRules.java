package dev.millrace.metadata;

import dev.millrace.metadata.ControllerRequest.SwapPipe;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import java.util.Map;
import java.util.Objects;

/** The controller's part in pipes. It stores them, and leaves their meaning to the nodes. */
final class PipeRules {
  /** Each takes a thread on every node. */
  private static final int MAX_PIPES = 500;

  private PipeRules() {}

  static Boolean swap(Revision revision, SwapPipe request) {
    Map<String, StoredPipe> pipes = revision.members().pipes();
    if (!Objects.equals(pipes.get(request.name()), request.expected())) {
      return false;
    }
    StoredPipe wanted = request.wanted();
    if (wanted != null && request.expected() == null && pipes.size() >= MAX_PIPES) {
      throw new Refusal(
          ErrorCode.INVALID_REQUEST, "There are " + MAX_PIPES + " pipes, which is the limit");
    }
    revision.apply(
        wanted == null ? new Change.PipeDeleted(request.name()) : new Change.PipeStored(wanted));
    return true;
  }
}
