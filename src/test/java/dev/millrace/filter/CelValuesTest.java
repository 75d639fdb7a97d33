package dev.millrace.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class CelValuesTest {
  @Test
  void aShortFieldNameIsSharedBetweenRecords() {
    assertThat(parsedName("mag")).isSameAs(parsedName("mag"));
  }

  @Test
  void aLongFieldNameIsNotKeptAfterItsRecord() {
    String name = "n".repeat(100_000);

    assertThat(parsedName(name)).isEqualTo(name).isNotSameAs(parsedName(name));
  }

  private static Object parsedName(String name) {
    var value = (Map<?, ?>) CelValues.ofPayload(("{\"" + name + "\":1}").getBytes(UTF_8), null);
    return value.keySet().iterator().next();
  }
}
