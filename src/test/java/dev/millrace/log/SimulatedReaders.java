package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.disk.FakeDisk;
import dev.millrace.log.read.ReadRequest;
import dev.millrace.log.read.Slice;
import dev.millrace.log.read.TimestampAndOffset;
import dev.millrace.log.util.DiskTask;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.LongStream;

/** Reads and time lookups that overlap all else, each checked against the model as it completes. */
final class SimulatedReaders {
  private record Held(Slice slice, List<ByteBuf> batches, AtomicBoolean notified) {}

  private final LogFixture fixture;
  private final LogModel model;
  private final FakeDisk disk;
  private final Random random;
  private final List<Held> held = new ArrayList<>();
  private final List<Long> truncations = new ArrayList<>();

  /** A future may swallow what its handler throws, so violations are thrown later. */
  private Throwable violation;

  SimulatedReaders(LogFixture fixture, LogModel model, FakeDisk disk, Random random) {
    this.fixture = fixture;
    this.model = model;
    this.disk = disk;
    this.random = random;
  }

  void read() {
    Log log = fixture.log;
    long offset = random.nextLong(log.startOffset() - 1, log.endOffset() + 2);
    long upTo = someBoundary();
    int maxBytes = random.nextInt(1 << random.nextInt(19));
    boolean atLeastOne = random.nextBoolean();
    ReadRequest request = new ReadRequest(offset, upTo, maxBytes, atLeastOne);
    int truncationsBefore = truncations.size();
    log.read(offset, upTo, maxBytes, atLeastOne)
        .onSuccess(slice -> check(() -> checkSlice(slice, request, truncationsBefore)))
        .onFailure(failure -> check(() -> checkRefused(failure, offset)));
  }

  void lookUp() {
    Log log = fixture.log;
    long upTo = someBoundary();
    long timestampMs = random.nextLong(LogFixture.START_MS - 6000, fixture.nowMs + 6000);
    boolean newest = random.nextBoolean();
    int truncationsBefore = truncations.size();
    Function<Long, Optional<TimestampAndOffset>> expected =
        end ->
            newest
                ? model.newest(log.startOffset(), end)
                : model.firstAtOrAfter(timestampMs, log.startOffset(), end);
    (newest ? log.maxTimestamp(upTo) : log.firstAtOrAfter(timestampMs, upTo))
        .onComplete(
            found ->
                check(
                    () -> {
                      long end = Math.min(upTo, log.endOffset());
                      assertThat(found.cause()).isNull();
                      assertThat(
                              LongStream.rangeClosed(settled(end, truncationsBefore), end)
                                  .boxed()
                                  .map(expected))
                          .as("a time lookup is exact")
                          .contains(found.result());
                    }));
  }

  void truncatedTo(long endOffset) {
    truncations.add(endOffset);
  }

  void releaseOne() {
    if (!held.isEmpty()) {
      Held one = held.remove(random.nextInt(held.size()));
      check(
          () -> {
            if (one.notified.get()) {
              assertThatThrownBy(() -> StoredBatch.split(one.slice))
                  .isInstanceOf(IOException.class);
            } else {
              assertThat(StoredBatch.split(one.slice))
                  .as("a slice keeps its bytes until it is released")
                  .isEqualTo(one.batches);
            }
          });
      one.slice.release();
    }
  }

  void releaseAll() {
    while (!held.isEmpty()) {
      releaseOne();
    }
  }

  /** The process is gone, and its slices with it. */
  void abandonSlices() {
    held.clear();
  }

  void throwViolation() {
    if (violation != null) {
      throw new AssertionError(violation.getMessage(), violation);
    }
  }

  private void checkSlice(Slice slice, ReadRequest request, int truncationsBefore)
      throws IOException {
    List<ByteBuf> batches = StoredBatch.split(slice);
    Held one = new Held(slice, batches, new AtomicBoolean());
    slice.onTruncated(() -> one.notified.set(true));
    held.add(one);
    List<StoredBatch> available =
        model.between(request.offset(), Math.min(request.upToOffset(), fixture.log.endOffset()));
    assertThat(batches.size()).as("nothing past the limit").isLessThanOrEqualTo(available.size());
    List<StoredBatch> given = available.subList(0, batches.size());
    assertThat(batches).as("a read gives what was stored").isEqualTo(StoredBatch.buffers(given));
    assertThat(slice.nextOffset())
        .isEqualTo(given.isEmpty() ? request.offset() : given.get(given.size() - 1).next());
    if (!given.isEmpty() && (given.size() > 1 || !request.atLeastOne())) {
      assertThat(slice.size()).isLessThanOrEqualTo(request.maxBytes());
    }
    if (given.size() < available.size() && truncations.size() == truncationsBefore) {
      boolean full = slice.size() + available.get(given.size()).size() > request.maxBytes();
      boolean segmentEnds = disk.exists(fixture.segment(slice.nextOffset()));
      assertThat(given.isEmpty() ? full && !request.atLeastOne() : full || segmentEnds)
          .as("a read stops only at its limit or at the end of a segment: %s", request)
          .isTrue();
    }
  }

  private void checkRefused(Throwable failure, long offset) {
    assertThat(failure).isInstanceOf(BrokerException.class);
    assertThat(((BrokerException) failure).code())
        .as("%s", failure)
        .isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
    assertThat(offset < fixture.log.startOffset() || offset > fixture.log.endOffset()).isTrue();
  }

  /** What was appended after a truncation may be newer than a request from before it. */
  private long settled(long endOffset, int truncationsBefore) {
    return truncations.stream().skip(truncationsBefore).reduce(endOffset, Math::min);
  }

  private long someBoundary() {
    long end = model.endOffset();
    return random.nextBoolean() ? end : model.boundaryAtOrBelow(random.nextLong(end + 1));
  }

  private void check(DiskTask checks) {
    try {
      checks.run();
    } catch (AssertionError | IOException | RuntimeException failure) {
      if (violation == null && !disk.isHalted()) {
        violation = failure;
      }
    }
  }
}
