package dev.millrace.kafka.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.model.ErrorCode;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

/** Holds our own lists of APIs and errors to those of Kafka's library. */
class ApiTypeTest {
  @Test
  void everyApiIsServedAtKafkasVersions() {
    for (ApiType api : ApiType.values()) {
      if (api.isOwn()) {
        assertThat(ApiKeys.hasId(api.key())).as("%s", api).isFalse();
        continue;
      }
      ApiMessageType kafka = ApiMessageType.valueOf(api.name());
      assertThat(api.key()).as("%s", api).isEqualTo(kafka.apiKey());
      assertThat(api.protocolName()).isEqualTo(kafka.name);
      assertThat(api.maxVersion()).as("%s", api).isEqualTo(kafka.highestSupportedVersion(false));
      if (api != ApiType.PRODUCE && api != ApiType.FETCH) {
        assertThat(api.minVersion()).as("%s", api).isEqualTo(kafka.lowestSupportedVersion());
      }
      for (short version = api.minVersion(); version <= api.maxVersion(); version++) {
        assertThat(api.isFlexible(version))
            .as("%s v%d", api, version)
            .isEqualTo(
                version >= kafka.lowestSupportedVersion()
                    && kafka.requestHeaderVersion(version) >= 2);
      }
    }
  }

  @Test
  void everyErrorHasKafkasNumber() {
    for (ErrorCode code : ErrorCode.values()) {
      assertThat(code.number()).as("%s", code).isEqualTo(Errors.valueOf(code.name()).code());
    }
  }
}
