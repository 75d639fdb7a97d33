package dev.millrace.cluster.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class RaftSnapshotFileTest {
  private static final Path NAME = Path.of("snapshot.1_2");
  private static final String GOLDEN = "4d524d5300000001010203ddb61621";

  @Test
  void keepsItsFormat() throws IOException {
    assertThat(HexFormat.of().formatHex(RaftSnapshotFile.encode(new byte[] {1, 2, 3})))
        .isEqualTo(GOLDEN);
    assertThat(RaftSnapshotFile.decode(HexFormat.of().parseHex(GOLDEN), NAME))
        .containsExactly(1, 2, 3);
  }

  @Test
  void anyFlippedByteIsNoticed() {
    for (int at = 0; at < GOLDEN.length() / 2; at++) {
      byte[] bytes = HexFormat.of().parseHex(GOLDEN);
      bytes[at] ^= 1;
      assertThatIOException().isThrownBy(() -> RaftSnapshotFile.decode(bytes, NAME));
    }
  }
}
