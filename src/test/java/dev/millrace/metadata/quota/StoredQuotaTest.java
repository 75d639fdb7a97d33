package dev.millrace.metadata.quota;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.metadata.AccessChange;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.store.MetadataChangeCodec;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

public class StoredQuotaTest {
  public static final List<MetadataChange> HISTORY =
      Stream.of(
              new ClientQuota(new QuotaEntity("u", null), 1, 2),
              new ClientQuota(new QuotaEntity(QuotaEntity.DEFAULT, "c"), 0, 3),
              ClientQuota.unset(new QuotaEntity("u", null)))
          .map(AccessChange.QuotaChanged::new)
          .<MetadataChange>map(MetadataChange.AccessChanged::new)
          .toList();
  private static final String FORMAT_1 =
      "480100000001750000000000000000010000000000000002"
          + "48010000000001000000016300000000000000000000000000000003"
          + "480100000001750000000000000000000000000000000000";

  @Test
  void format1IsWrittenAndRead() {
    assertThat(HexFormat.of().formatHex(MetadataChangeCodec.encode(HISTORY))).isEqualTo(FORMAT_1);
    assertThat(MetadataChangeCodec.decode(HexFormat.of().parseHex(FORMAT_1))).isEqualTo(HISTORY);
  }

  @Test
  void aSnapshotHasTheQuotasThatAreLeft() {
    Metadata before = Metadata.EMPTY.after(HISTORY.subList(0, 2));

    assertThat(before.after(HISTORY.subList(2, 3)).snapshot())
        .filteredOn(HISTORY::contains)
        .containsExactly(HISTORY.get(1));
    assertThat(before.snapshot()).containsSequence(HISTORY.subList(0, 2));
  }

  @Test
  void atTheLimitAQuotaCanBeChangedButNotAdded() {
    Map<QuotaEntity, ClientQuota> stored = new HashMap<>();
    for (int n = 0; n < QuotaChange.MAX_QUOTAS; n++) {
      var entity = new QuotaEntity("u" + n, null);
      stored.put(entity, new ClientQuota(entity, 1, 2));
    }
    var known = new QuotaEntity("u7", null);

    assertThat(new QuotaChange(known, 5L, null).applyTo(stored))
        .isEqualTo(new ClientQuota(known, 5, 2));
    assertThatThrownBy(() -> new QuotaChange(new QuotaEntity("v", null), 5L, null).applyTo(stored))
        .hasMessageContaining("at most 10000 quotas");
  }
}
