package dev.millrace.coordinator;

import dev.millrace.model.BrokerException;

/**
 * Completes one request. The response is sent only once all records appended before it are
 * committed.
 */
public interface Responder<R> {
  void respond(R value);

  void fail(BrokerException error);
}
