package dev.millrace.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.Responder;
import dev.millrace.model.BrokerException;

/** Captures a response that may not have come yet. */
final class CapturedResponse<R> implements Responder<R> {
  private R value;
  private BrokerException error;
  private boolean done;

  @Override
  public void respond(R response) {
    finish();
    value = response;
  }

  @Override
  public void fail(BrokerException cause) {
    finish();
    error = cause;
  }

  boolean isDone() {
    return done;
  }

  boolean isRefused() {
    return error != null;
  }

  R get() {
    assertThat(done).as("answered").isTrue();
    if (error != null) {
      throw error;
    }
    return value;
  }

  private void finish() {
    assertThat(done).as("answered before").isFalse();
    done = true;
  }
}
