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
  private static final String FORMAT_1 =
      quoted("{'v':1,'cursor':['7','noon'],'dead':4,'files':{'2':'ab'}}");

  @Test
  void format1IsWrittenAndRead() {
    var bookmark = new Bookmark(new Position(9, List.of("7", "noon")), 4, Map.of("2", "ab"));
    var stored = new CommittedOffset(PARTITION, 9, -1, FORMAT_1);

    assertThat(bookmark.toOffset(PARTITION)).isEqualTo(stored);
    assertThat(Bookmark.of(stored)).isEqualTo(bookmark);
  }

  @Test
  void anOffsetSetByHandIsTakenAndALaterFormatRefused() {
    assertThat(Bookmark.of(CommittedOffset.plain(PARTITION, 5)).position())
        .isEqualTo(Position.at(5));
    assertThatThrownBy(() -> Bookmark.of(new CommittedOffset(PARTITION, 9, -1, "{\"v\":2}")))
        .hasMessageContaining("later release");
  }
}
