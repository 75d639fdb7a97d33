package dev.millrace.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.json.JsonWriter;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class LookTest {
  private final Start start =
      new Start(new TreeMap<>(Map.of(0, 3L, 1, 4L)), new TreeMap<>(Map.of(0, 7L, 1, 8L)), false);
  private final Look look = new Look(start);

  @Test
  void itIsEncodedOnceForAllItsReaders() {
    String first = written();
    start.offsets().clear();
    start.ends().clear();

    assertThat(written())
        .isEqualTo(first)
        .isEqualTo("{'offsets':{'0':3,'1':4},'ends':{'0':7,'1':8}}".replace('\'', '"'));
  }

  @Test
  void membersShareItsOriginsAndReadNewerPartitionsWhole() {
    Origins origins = look.origins();

    assertThat(look.origins()).isSameAs(origins);
    assertThat(origins.offsetOf(1)).isEqualTo(4);
    assertThat(origins.endOf(1)).isEqualTo(8);
    assertThat(origins.offsetOf(2)).isZero();
    assertThat(origins.endOf(2)).isZero();
  }

  private String written() {
    var json = new JsonWriter().beginObject();
    look.writeOffsets(json);
    look.writeEnds(json);
    return new String(json.endObject().toBytes(), UTF_8);
  }
}
