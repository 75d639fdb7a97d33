package dev.millrace.kafka.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ProduceAdmissionTest {
  private final ProduceAdmission queue = new ProduceAdmission(100);
  private final List<String> woken = new ArrayList<>();
  private final RequestMemory.Holder first = () -> woken.add("first");
  private final RequestMemory.Holder second = () -> woken.add("second");

  @BeforeEach
  void queueBoth() {
    queue.onStarted(101);
    assertThat(queue.admit(first)).isFalse();
    assertThat(queue.admit(second)).isFalse();
    queue.onFinished(101);
  }

  @Test
  void connectionsStartOneRequestEachInOrder() {
    assertThat(queue.admit(second)).isFalse();
    assertThat(queue.admit(first)).isTrue();
    assertThat(queue.admit(first)).isFalse();
    assertThat(queue.admit(second)).isTrue();
    assertThat(woken).containsExactly("first", "second", "first");
  }

  @Test
  void oneThatLeavesPassesItsTurnOn() {
    queue.leave(first);

    assertThat(woken).containsExactly("first", "second");
    assertThat(queue.admit(second)).isTrue();
  }
}
