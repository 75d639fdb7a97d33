package dev.millrace.stream.render;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.filter.Filter;
import dev.millrace.record.RecordContents;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class RenderedRecordsTest {
  @Test
  void mergedPartsEqualOneRenderingOfThemAll() {
    List<RenderedRecords> parts = List.of(of(0, 3, 10, 0, 2), of(3, 5, 10), of(5, 9, 10, 5, 6, 7));

    assertThat(RenderedRecords.merged(parts))
        .singleElement()
        .usingRecursiveComparison()
        .isEqualTo(of(0, 9, 10, 0, 2, 5, 6, 7));
  }

  @Test
  void aSelectionOfThePartsEqualsARenderingOfThose() {
    assertThat(of(0, 9, 10, 0, 2, 5, 6, 7).select(7, index -> index != 1))
        .usingRecursiveComparison()
        .isEqualTo(of(0, 7, 10, 0, 5, 6));
  }

  @Test
  void largePartsStayApart() {
    List<RenderedRecords> parts =
        List.of(of(0, 1, 20_000, 0), of(1, 2, 20_000, 1), of(2, 3, 10, 2));

    assertThat(RenderedRecords.merged(parts))
        .extracting(RenderedRecords::next)
        .containsExactly(1L, 3L);
  }

  @Test
  void aFilterStopsOnceItHasRunOutOfTime() {
    var clockMs = new AtomicLong();
    var selection = new Selection(Filter.compile("offset != 1 && value.matches('x+')"), false);

    RenderedRecords rendered =
        RecordRenderer.render(
            records(10, 0, 1, 2, 3, 4), 0, 5, selection, () -> clockMs.getAndAdd(10));

    assertThat(rendered.next()).isEqualTo(3);
    assertThat(rendered.count()).isEqualTo(2);
  }

  private static RenderedRecords of(long from, long next, int valueBytes, long... offsets) {
    var selection = new Selection(null, false);
    return RecordRenderer.render(records(valueBytes, offsets), from, next, selection, () -> 0);
  }

  private static List<DecodedRecord> records(int valueBytes, long... offsets) {
    byte[] value = "x".repeat(valueBytes).getBytes(UTF_8);
    return LongStream.of(offsets)
        .mapToObj(
            offset -> new DecodedRecord(0, offset, new RecordContents(0, null, value, List.of())))
        .toList();
  }
}
