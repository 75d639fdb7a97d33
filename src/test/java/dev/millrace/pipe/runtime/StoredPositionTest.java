package dev.millrace.pipe.runtime;

import static dev.millrace.testing.PipeApi.quoted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class StoredPositionTest {
  private static final PartitionId PARTITION = new PartitionId(new UUID(1, 2), 3);
  private static final SourcePosition POSITION = new SourcePosition(9, List.of("7", "noon"));

  private static CommittedOffset stored(int version, String dead) {
    String json =
        "{'v':" + version + ",'cursor':['7','noon'],'dead':" + dead + ",'files':{'2':'ab'}}";
    return new CommittedOffset(PARTITION, 9, -1, quoted(json));
  }

  @Test
  void format1IsRead() {
    assertThat(StoredPosition.of(stored(1, "4")))
        .isEqualTo(new StoredPosition(POSITION, List.of(), Map.of("2", "ab")));
    assertThat(StoredPosition.of(stored(1, "10")).deadLettered()).containsExactly(9L);
  }

  @Test
  void format2IsWrittenAndRead() {
    var storedPosition = new StoredPosition(POSITION, List.of(9L, 12L), Map.of("2", "ab"));

    assertThat(storedPosition.toOffset(PARTITION)).isEqualTo(stored(2, "[9,12]"));
    assertThat(StoredPosition.of(stored(2, "[9,12]"))).isEqualTo(storedPosition);
    assertThat(storedPosition.at(SourcePosition.at(10)).deadLettered()).containsExactly(12L);
  }

  @Test
  void anOffsetSetByHandIsTakenAndALaterFormatRefused() {
    assertThat(StoredPosition.of(CommittedOffset.plain(PARTITION, 5)).position())
        .isEqualTo(SourcePosition.at(5));
    assertThatThrownBy(() -> StoredPosition.of(new CommittedOffset(PARTITION, 9, -1, "{\"v\":3}")))
        .hasMessageContaining("later release");
  }
}
