package dev.millrace.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.Responder;
import dev.millrace.model.BrokerException;

/** Captures a response that may not have come yet. */
final class CapturedResponse<R> implements Responder<R> {
  private R value;
  private BrokerException refusal;
  private boolean done;

  @Override
  public void respond(R answer) {
    finish();
    value = answer;
  }

  @Override
  public void fail(BrokerException why) {
    finish();
    refusal = why;
  }

  boolean isDone() {
    return done;
  }

  boolean isRefused() {
    return refusal != null;
  }

  R get() {
    assertThat(done).as("answered").isTrue();
    if (refusal != null) {
      throw refusal;
    }
    return value;
  }

  private void finish() {
    assertThat(done).as("answered before").isFalse();
    done = true;
  }
}
