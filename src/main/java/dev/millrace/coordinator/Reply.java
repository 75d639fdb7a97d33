package dev.millrace.coordinator;

import dev.millrace.model.Refusal;

/** The way back to one asker. What is said here leaves only once all that was stored is safe. */
public interface Reply<R> {
  void answer(R value);

  void refuse(Refusal why);
}
