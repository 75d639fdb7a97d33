package dev.millrace.stream.seek;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.json.JsonWriter;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class SharedStartOffsetsTest {
  private final StartOffsets start =
      new StartOffsets(
          new TreeMap<>(Map.of(0, 3L, 1, 4L)), new TreeMap<>(Map.of(0, 7L, 1, 8L)), null);
  private final SharedStartOffsets shared = new SharedStartOffsets(start, Map.of());

  @Test
  void isEncodedOnceForAllSubscribers() {
    String first = written();
    start.offsets().clear();
    start.ends().clear();

    assertThat(written())
        .isEqualTo(first)
        .isEqualTo("{'offsets':{'0':3,'1':4},'ends':{'0':7,'1':8}}".replace('\'', '"'));
  }

  @Test
  void membersShareThePackedFormAndReadNewerPartitionsFromZero() {
    PackedStartOffsets packed = shared.packed();

    assertThat(shared.packed()).isSameAs(packed);
    assertThat(packed.offsetOf(1)).isEqualTo(4);
    assertThat(packed.endOf(1)).isEqualTo(8);
    assertThat(packed.offsetOf(2)).isZero();
    assertThat(packed.endOf(2)).isZero();
  }

  private String written() {
    var json = new JsonWriter().beginObject();
    shared.writeOffsets(json);
    shared.writeEnds(json);
    return new String(json.endObject().toBytes(), UTF_8);
  }
}
