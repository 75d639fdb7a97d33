package dev.millrace.group;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.Reply;
import dev.millrace.model.Refusal;

/** An answer that may not have come yet. */
final class Later<R> implements Reply<R> {
  private R value;
  private Refusal refusal;
  private boolean done;

  @Override
  public void answer(R answer) {
    finish();
    value = answer;
  }

  @Override
  public void refuse(Refusal why) {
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
