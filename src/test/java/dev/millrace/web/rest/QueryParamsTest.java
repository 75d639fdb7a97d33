package dev.millrace.web.rest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.model.BrokerException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QueryParamsTest {
  @ParameterizedTest
  @ValueSource(strings = {"a%+7", "a%-0", "a%7", "a%g0", "%ff"})
  void anEscapeNeedsTwoHexDigitsAndMustMakeUtf8(String value) {
    assertThatThrownBy(() -> QueryParams.parse("filter=" + value, "filter"))
        .isInstanceOf(BrokerException.class)
        .hasMessage("The query is not URL-encoded UTF-8");
  }

  @Test
  void anEscapedPercentSignMayComeBeforeASign() {
    assertThat(QueryParams.parse("filter=a+%25+2%25-1", "filter").filter()).isEqualTo("a % 2%-1");
  }
}
