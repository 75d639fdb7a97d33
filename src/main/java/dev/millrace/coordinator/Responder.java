package dev.millrace.coordinator;

import dev.millrace.model.BrokerException;

/** The way back to one asker. What is said here leaves only once all that was stored is safe. */
public interface Responder<R> {
  void respond(R value);

  void fail(BrokerException error);
}
