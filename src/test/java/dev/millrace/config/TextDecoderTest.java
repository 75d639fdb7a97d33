package dev.millrace.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.CharConversionException;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextDecoderTest {
  @ParameterizedTest
  @ValueSource(strings = {"", "a", "é", "größer 😀 \uFFFD\r\n"})
  void aByteOrderMarkDecidesAndIsDropped(String text) throws IOException {
    assertThat(TextDecoder.decode(text.getBytes(UTF_8))).isEqualTo(text);
    for (String encoding : List.of("UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE")) {
      assertThat(TextDecoder.decode(("\uFEFF" + text).getBytes(encoding))).isEqualTo(text);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
  void onlyUtf8MayLackAMark(String encoding) throws IOException {
    assertRejected("password".getBytes(encoding), "line 1: this is not UTF-8 text");
  }

  @Test
  void malformedBytesAreAnErrorThatNamesTheLine() {
    assertRejected("a\r\n\r\ngröße\n".getBytes(ISO_8859_1), "line 3: this is not UTF-8 text");
    assertRejected("a\ncafÃ".getBytes(ISO_8859_1), "line 2: this is not UTF-8 text");
    byte[] wide = "\uFEFFa\nb".getBytes(UTF_16LE);
    assertRejected(Arrays.copyOf(wide, wide.length - 1), "line 2: this is not UTF-16LE text");
  }

  private static void assertRejected(byte[] bytes, String message) {
    assertThatThrownBy(() -> TextDecoder.decode(bytes))
        .isInstanceOf(CharConversionException.class)
        .hasMessageStartingWith(message);
  }
}
