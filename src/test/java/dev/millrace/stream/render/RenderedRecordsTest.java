package dev.millrace.stream.render;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.record.Message;
import java.util.List;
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
  void partsWithAHoleOrAnOverlapBetweenThemStayApart() {
    List<RenderedRecords> parts =
        List.of(of(0, 2, 10, 0, 1), of(3, 5, 10, 3, 4), of(4, 6, 10, 4, 5));

    assertThat(RenderedRecords.merged(parts)).isEqualTo(parts);
  }

  @Test
  void largePartsStayApart() {
    List<RenderedRecords> parts =
        List.of(of(0, 1, 20_000, 0), of(1, 2, 20_000, 1), of(2, 3, 10, 2));

    assertThat(RenderedRecords.merged(parts))
        .extracting(RenderedRecords::next)
        .containsExactly(1L, 3L);
  }

  private static RenderedRecords of(long from, long next, int valueBytes, long... offsets) {
    byte[] value = "x".repeat(valueBytes).getBytes(UTF_8);
    List<DecodedRecord> entries =
        LongStream.of(offsets)
            .mapToObj(
                offset -> new DecodedRecord(0, offset, new Message(0, null, value, List.of())))
            .toList();
    return RenderedRecords.of(entries, from, next, new View(null, false), any -> true);
  }
}
