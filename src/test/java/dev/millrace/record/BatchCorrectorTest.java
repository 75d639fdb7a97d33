package dev.millrace.record;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufUtil;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BatchCorrectorTest {
  private static final int EPOCH = 3;

  private final Random random = new Random(1);

  @Test
  void anyOneChangedByteIsUndone() {
    byte[] sound = batchAtOffset7(100);
    for (int at = 0; at < sound.length; at++) {
      for (int change : List.of(1, 0x80, 0xff, 1 + random.nextInt(255))) {
        assertThat(corrected(changed(sound, at, change))).isEqualTo(sound);
      }
    }
  }

  @Test
  void inALargeBatchOnlyABitIs() {
    byte[] sound = batchAtOffset7(100_000);

    assertThat(corrected(changed(sound, 70, 0x10))).isEqualTo(sound);
    assertThat(corrected(changed(sound, 70, 0x11))).isNull();
  }

  @Test
  void worseDamageIsLeftAlone() {
    byte[] sound = batchAtOffset7(100);
    for (int run = 0; run < 1000; run++) {
      byte[] damaged = changed(sound, 21 + random.nextInt(50), 1 + random.nextInt(255));
      assertThat(corrected(changed(damaged, 71 + random.nextInt(90), 1 + random.nextInt(255))))
          .isNull();
    }
    assertThat(corrected(new byte[sound.length])).isNull();
    assertThat(corrected(new byte[5])).isNull();
  }

  private byte[] batchAtOffset7(int valueBytes) {
    byte[] value = new byte[valueBytes];
    random.nextBytes(value);
    var builder = new BatchBuilder();
    builder.add(new RecordContents(1, null, value, List.of()));
    Batch batch = Batch.of(builder.build());
    batch.assignOffset(7, EPOCH);
    return ByteBufUtil.getBytes(batch.buffer());
  }

  private static byte[] changed(byte[] bytes, int at, int change) {
    byte[] copy = bytes.clone();
    copy[at] = (byte) (copy[at] ^ change);
    return copy;
  }

  private static byte[] corrected(byte[] damaged) {
    Batch batch = BatchCorrector.correct(damaged, 7, 8, EPOCH);
    return batch == null ? null : ByteBufUtil.getBytes(batch.buffer());
  }
}
