package dev.millrace.stream.render;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.filter.Filter;
import dev.millrace.model.PartitionId;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.RecordContents;
import dev.millrace.schema.SchemaSet;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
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
        RecordRenderer.render(span(5, 10), 0, selection, () -> clockMs.getAndAdd(10));

    assertThat(rendered.next()).isEqualTo(3);
    assertThat(rendered.count()).isEqualTo(2);
  }

  @Test
  void aRenderingEndsAtAMessagesWorthAndTheNextGoesOnFromThere() {
    RecordSpan span = span(100, 2000);
    var all = new Selection(null, false);

    RenderedRecords first = RecordRenderer.render(span, 0, all, () -> 0);
    RenderedRecords second = RecordRenderer.render(span, first.next(), all, () -> 0);
    RenderedRecords rare =
        RecordRenderer.render(
            span, 0, new Selection(Filter.compile("offset % 10 == 0"), false), () -> 0);

    assertThat(first.json().length).isBetween(60 << 10, 64 << 10);
    assertThat(first.next()).isEqualTo(first.count());
    assertThat(second.offset(0)).isEqualTo(first.next());
    assertThat(rare.count()).isEqualTo(10);
    assertThat(rare.next()).isEqualTo(100);
  }

  private static RenderedRecords of(long from, long next, int valueBytes, long... offsets) {
    var renderer = new RecordRenderer(new Selection(null, false));
    for (long offset : offsets) {
      renderer.add(
          offset,
          new DecodedRecord(0, offset, contents(valueBytes), SchemaSet.NONE),
          Effect.RECORD);
    }
    return renderer.finish(from, next);
  }

  private static RecordSpan span(int records, int valueBytes) {
    var batch = new BatchBuilder();
    for (int i = 0; i < records; i++) {
      batch.add(contents(valueBytes));
    }
    var partition = new PartitionId(new UUID(1, 1), 0);
    return DecodedChunk.decode(new FetchedBatches(partition, 0, records, batch.build(), List.of()))
        .spanAt(0);
  }

  private static RecordContents contents(int valueBytes) {
    return new RecordContents(0, null, "x".repeat(valueBytes).getBytes(UTF_8), List.of());
  }
}
