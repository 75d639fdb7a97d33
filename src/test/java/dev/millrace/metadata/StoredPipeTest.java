package dev.millrace.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.store.MetadataChangeCodec;
import dev.millrace.model.Principal;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class StoredPipeTest {
  private static final String ID = "00000000000000010000000000000002";
  private static final String STORED =
      "11"
          + "000170"
          + "01"
          + ID
          + "00"
          + "000175"
          + "000168"
          + "0000000000000007"
          + "00000001"
          + "00016b"
          + "000176"
          + "01"
          + "00000001"
          + ID
          + "00000001"
          + "0000000000000005"
          + "12"
          + "000171";

  @Test
  void itsBytesAreFixedAndSurviveASnapshot() {
    var id = new UUID(1, 2);
    StoredPipe pipe =
        StoredPipe.initial("p")
            .with(new StoredPipe.Declared(id, Principal.user("u", "h", 7), Map.of("k", "v")))
            .resume()
            .pause()
            .resend(id, List.of(5L));
    List<MetadataChange> changes =
        List.of(new MetadataChange.PipeStored(pipe), new MetadataChange.PipeDeleted("q"));

    assertThat(HexFormat.of().formatHex(MetadataChangeCodec.encode(changes))).isEqualTo(STORED);
    assertThat(MetadataChangeCodec.decode(HexFormat.of().parseHex(STORED))).isEqualTo(changes);
    assertThat(Metadata.EMPTY.after(Metadata.EMPTY.after(changes).snapshot()).pipes())
        .isEqualTo(Map.of("p", pipe));
  }

  @Test
  void itsOwnersGroupsFollowItUnderAKindOfTheirOwn() {
    var id = new UUID(1, 2);
    Principal owner = Principal.user("u", "h", 7).withGroups(List.of("b", "a"));
    StoredPipe pipe =
        StoredPipe.initial("p")
            .with(new StoredPipe.Declared(id, owner, Map.of("k", "v")))
            .resume()
            .pause()
            .resend(id, List.of(5L));
    List<MetadataChange> changes = List.of(new MetadataChange.PipeStored(pipe));
    String stored = "3c" + STORED.substring(2, STORED.length() - 8) + "00000002000161000162";

    assertThat(HexFormat.of().formatHex(MetadataChangeCodec.encode(changes))).isEqualTo(stored);
    assertThat(MetadataChangeCodec.decode(HexFormat.of().parseHex(stored))).isEqualTo(changes);
  }
}
