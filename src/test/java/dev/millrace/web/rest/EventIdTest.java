package dev.millrace.web.rest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.model.BrokerException;
import dev.millrace.stream.seek.StartPosition;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EventIdTest {
  private static final String TOPIC = "AAAAAAAAAAEAAAAAAAAAAg";

  @Test
  void idsThatClientsHaveKeptStillMeanTheSame() {
    String kept = "1." + TOPIC + ".16.0.1y2p0ij32e8e7";
    Map<Integer, Long> offsets = Map.of(0, 42L, 1, 0L, 2, Long.MAX_VALUE);
    assertThat(new EventId(new UUID(1, 2), offsets)).hasToString(kept);
    assertThat(EventId.parse(kept)).isEqualTo(new StartPosition.Offsets(offsets, new UUID(1, 2)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        ".",
        "1..0",
        "1." + TOPIC,
        "2." + TOPIC + ".0",
        "1." + TOPIC + ".-1",
        "1." + TOPIC + ".0.",
        "1.?.0"
      })
  void refusesAnythingElse(String id) {
    assertThatThrownBy(() -> EventId.parse(id)).isInstanceOf(BrokerException.class);
  }
}
