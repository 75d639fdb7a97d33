package dev.millrace.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.record.RecordContents;
import dev.millrace.registry.RegistryRecord.NextIdRecord;
import dev.millrace.registry.RegistryRecord.SchemaRecord;
import dev.millrace.registry.RegistryRecord.SettingsRecord;
import dev.millrace.registry.RegistryRecord.VersionRecord;
import dev.millrace.registry.api.RegistryRequest.Register;
import dev.millrace.schema.SchemaText;
import dev.millrace.schema.SchemaType;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RegistryLogTest {
  private static final HexFormat HEX = HexFormat.of();
  private static final SchemaText SCHEMA =
      new SchemaText(
          SchemaType.JSON, "t", List.of(new SchemaText.Reference("n", "s", 2)), "m", null);

  private final RegistryLogFormat format = new RegistryLogFormat();
  private final List<RegistryRecord> log = new ArrayList<>();

  @Test
  void eachRecordHasItsStoredBytes() {
    assertStored(
        new SchemaRecord(7, "d", SCHEMA),
        "01 00000007",
        "00 0000000164 01 000000044a534f4e 0000000174 00000001 000000016e 0000000173 00000002 01000000016d 00");
    assertStored(new SchemaRecord(7, "d", null), "01 00000007", "00 0000000164 00");
    assertStored(new VersionRecord("s", 2, 7, true), "02 0000000173 00000002", "00 00000007 01");
    assertStored(
        new VersionRecord("s", 2, VersionRecord.REMOVED, true), "02 0000000173 00000002", null);
    assertStored(
        new SettingsRecord("", Map.of("k", "v")),
        "03 00000000",
        "00 00000001 000000016b 0000000176");
    assertStored(new SettingsRecord("s", Map.of()), "03 0000000173", null);
    assertStored(new NextIdRecord(8), "04", "00 0000000000000008");
    assertThat(SCHEMA.digest())
        .isEqualTo("058ecb77c2aedd627ed0360d8f1ae644c30d8acd4995efeb89f2bb30a4f243fd");
    assertThatThrownBy(() -> format.decode(HEX.parseHex("04"), HEX.parseHex("010000000000000008")))
        .hasMessageContaining("a later release");
  }

  @Test
  void afterDamageNoIdThatMayHaveBeenUsedIsGivenOutAndThatHappensOnce() {
    register(coordinator(1 << 20), "first");
    List<RegistryRecord> beforeLoss = List.copyOf(log);
    log.clear();

    int afterLoss = register(load(beforeLoss), "second");

    assertThat(afterLoss).isGreaterThan(1_000_000);
    assertThat(register(load(beforeLoss), "third")).isEqualTo(afterLoss + 1);
  }

  @Test
  void aFullRegistryRefusesAndStoresNothing() {
    RegistryCoordinator small = coordinator(2000);

    assertThatThrownBy(() -> register(small, "x".repeat(2000))).hasMessageContaining("no room");
    assertThat(log).isEmpty();
  }

  private RegistryCoordinator load(List<RegistryRecord> beforeLoss) {
    RegistryCoordinator loaded = coordinator(1 << 20);
    loaded.onLostRecords("a test's");
    beforeLoss.forEach(loaded::replayDoubtful);
    log.forEach(loaded::replay);
    loaded.onLoaded();
    return loaded;
  }

  private RegistryCoordinator coordinator(int bytes) {
    return new RegistryCoordinator(log::add, new MemoryQuota(bytes, "the limit"));
  }

  private static int register(RegistryCoordinator coordinator, String text) {
    var request =
        new Register(coordinator.state().subject("s"), new SchemaText(SchemaType.AVRO, text), 0, 0);
    return coordinator.register(request).get(0).id();
  }

  private void assertStored(RegistryRecord record, String key, String value) {
    RecordContents stored = format.encode(record, 0);
    assertThat(stored.key()).isEqualTo(HEX.parseHex(key.replace(" ", "")));
    assertThat(stored.value())
        .isEqualTo(value == null ? null : HEX.parseHex(value.replace(" ", "")));
    assertThat(format.decode(stored.key(), stored.value())).isEqualTo(record);
  }
}
