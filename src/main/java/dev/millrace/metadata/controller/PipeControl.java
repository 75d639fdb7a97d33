package dev.millrace.metadata.controller;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.StoredPipe;
import dev.millrace.metadata.controller.ControllerRequest.CompareAndSetPipe;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.Map;
import java.util.Objects;

/** Stores and deletes pipes. The controller does not interpret them: the nodes do. */
final class PipeControl {
  /** Each pipe takes a thread on every node. */
  private static final int MAX_PIPES = 500;

  private PipeControl() {}

  static Boolean compareAndSet(MetadataDelta delta, CompareAndSetPipe request) {
    Map<String, StoredPipe> pipes = delta.withStalePartitionStates().pipes();
    if (!Objects.equals(pipes.get(request.name()), request.expected())) {
      return false;
    }
    StoredPipe wanted = request.wanted();
    if (wanted != null && request.expected() == null && pipes.size() >= MAX_PIPES) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "There are " + MAX_PIPES + " pipes, which is the limit");
    }
    delta.apply(
        wanted == null
            ? new MetadataChange.PipeDeleted(request.name())
            : new MetadataChange.PipeStored(wanted));
    return true;
  }
}
