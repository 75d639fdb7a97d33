package dev.millrace.kafka.records;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ListOffsetsApiTest {
  @ParameterizedTest
  @CsvSource({"1, LEADER_NOT_AVAILABLE", "4, LEADER_NOT_AVAILABLE", "5, OFFSET_NOT_AVAILABLE"})
  void aNewLeaderGivesAnErrorThatTheVersionKnows(int version, Errors expected) {
    var failure = new BrokerException(ErrorCode.OFFSET_NOT_AVAILABLE, "The leader is new");

    assertThat(Errors.forCode(ListOffsetsApi.errorCode(failure, version))).isEqualTo(expected);
  }
}
