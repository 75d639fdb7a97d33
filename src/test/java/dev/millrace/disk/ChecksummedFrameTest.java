package dev.millrace.disk;

import static dev.millrace.disk.ChecksummedFrame.Field.BODY;
import static dev.millrace.disk.ChecksummedFrame.Field.CHECKSUM;
import static dev.millrace.disk.ChecksummedFrame.Field.CHECKSUM_LINE;
import static dev.millrace.disk.ChecksummedFrame.Field.LENGTH;
import static dev.millrace.disk.ChecksummedFrame.Field.MAGIC;
import static dev.millrace.disk.ChecksummedFrame.Field.VERSION;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.model.StartupException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The exact bytes of each layout are pinned by the tests of the format that declares it. */
class ChecksummedFrameTest {
  private static final Path FILE = Path.of("file");
  private static final byte[] CONTENTS = "é checksum=0\n".getBytes(UTF_8);

  static List<ChecksummedFrame> layouts() {
    return List.of(
        ChecksummedFrame.of(CHECKSUM, LENGTH, VERSION, BODY),
        ChecksummedFrame.of(LENGTH, CHECKSUM, BODY),
        ChecksummedFrame.of(MAGIC, VERSION, BODY, CHECKSUM).withMagic(7),
        ChecksummedFrame.of(BODY, CHECKSUM),
        ChecksummedFrame.of(BODY, CHECKSUM_LINE));
  }

  @ParameterizedTest
  @MethodSource("layouts")
  void aBodyComesBack(ChecksummedFrame frame) {
    assertThat(read(frame, frame.wrap(CONTENTS))).isEqualTo(CONTENTS);
    assertThat(read(frame, frame.wrap(new byte[0]))).isEmpty();
  }

  @ParameterizedTest
  @MethodSource("layouts")
  void anyFlippedBitAndAnyTruncationIsNoticed(ChecksummedFrame frame) {
    byte[] whole = frame.wrap(CONTENTS);
    for (int at = 0; at < whole.length; at++) {
      assertThat(read(frame, Arrays.copyOf(whole, at))).isNull();
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        byte[] corrupt = whole.clone();
        corrupt[at] ^= (byte) (1 << bit);
        assertThat(read(frame, corrupt)).as("byte %d, bit %d", at, bit).isNull();
      }
    }
  }

  @Test
  void framesWithALengthCanFollowEachOther() {
    var frame = ChecksummedFrame.of(LENGTH, CHECKSUM, BODY);
    ByteBuffer file =
        ByteBuffer.allocate(20).put(frame.wrap(new byte[] {1})).put(frame.wrap(new byte[] {2}));
    file.rewind();

    assertThat(frame.open(file, FILE).get()).isEqualTo((byte) 1);
    assertThat(frame.open(file, FILE).get()).isEqualTo((byte) 2);
    assertThat(frame.open(file, FILE)).isNull();
    assertThat(file.position()).isEqualTo(18);
  }

  @Test
  void nothingMayFollowAChecksumLine() {
    var frame = ChecksummedFrame.of(BODY, CHECKSUM_LINE);
    byte[] whole = frame.wrap(CONTENTS);

    assertThat(read(frame, Arrays.copyOf(whole, whole.length + 1))).isNull();
  }

  @Test
  void anotherMagicIsCorruptionAndAnotherVersionIsAnError() {
    var frame = ChecksummedFrame.of(MAGIC, VERSION, BODY, CHECKSUM).withMagic(7);
    byte[] later = frame.withVersion(2, StartupException::laterFormat).wrap(CONTENTS);

    assertThat(read(frame.withMagic(8), later)).isNull();
    assertThatThrownBy(() -> read(frame.withVersion(1, StartupException::laterFormat), later))
        .isInstanceOf(StartupException.class)
        .hasMessage("file has format 2, from a later release; this one reads format 1");
  }

  @Test
  void aBodyThatIsTooShortForItsReaderCountsAsCorrupt() {
    var frame = ChecksummedFrame.of(BODY, CHECKSUM);
    Long value = frame.read(frame.wrap(new byte[7]), 0, FILE, ByteBuffer::getLong);

    assertThat(value).isNull();
  }

  private static byte[] read(ChecksummedFrame frame, byte[] bytes) {
    return frame.read(bytes, 0, FILE, ChecksummedFrame::toArray);
  }
}
