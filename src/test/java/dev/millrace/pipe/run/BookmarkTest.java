package dev.millrace.pipe.run;

import static dev.millrace.testing.PipeApi.quoted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class BookmarkTest {
  private static final PartitionId PARTITION = new PartitionId(new UUID(1, 2), 3);
  private static final Position POSITION = new Position(9, List.of("7", "noon"));

  private static CommittedOffset stored(int version, String dead) {
    String json =
        "{'v':" + version + ",'cursor':['7','noon'],'dead':" + dead + ",'files':{'2':'ab'}}";
    return new CommittedOffset(PARTITION, 9, -1, quoted(json));
  }

  @Test
  void format1IsRead() {
    assertThat(Bookmark.of(stored(1, "4")))
        .isEqualTo(new Bookmark(POSITION, List.of(), Map.of("2", "ab")));
    assertThat(Bookmark.of(stored(1, "10")).dead()).containsExactly(9L);
  }

  @Test
  void format2IsWrittenAndRead() {
    var bookmark = new Bookmark(POSITION, List.of(9L, 12L), Map.of("2", "ab"));

    assertThat(bookmark.toOffset(PARTITION)).isEqualTo(stored(2, "[9,12]"));
    assertThat(Bookmark.of(stored(2, "[9,12]"))).isEqualTo(bookmark);
    assertThat(bookmark.at(Position.at(10)).dead()).containsExactly(12L);
  }

  @Test
  void anOffsetSetByHandIsTakenAndALaterFormatRefused() {
    assertThat(Bookmark.of(CommittedOffset.plain(PARTITION, 5)).position())
        .isEqualTo(Position.at(5));
    assertThatThrownBy(() -> Bookmark.of(new CommittedOffset(PARTITION, 9, -1, "{\"v\":3}")))
        .hasMessageContaining("later release");
  }
}
