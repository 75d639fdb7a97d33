package dev.millrace.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.record.Header;
import dev.millrace.record.ProduceRecord;
import dev.millrace.record.RecordContents;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Jackson's parser and the JDK's decoder are the oracles for what is JSON and what is UTF-8. */
class RecordJsonPropertyTest {
  private static final ObjectMapper JACKSON =
      new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  private static final String[] SCALARS = {
    "0", "-12.50e+3", "true", "null", "\"\"", "\"é\\n\\u00e9😀\"", "18446744073709551617"
  };
  private static final String[] SPACES = {"", "", "", " ", "\n", "\r\n", "\t"};
  private static final byte[] TRICKY = "{}[],:\"\\01e-. \n\0".getBytes(UTF_8);

  @Property(tries = 5000, seed = "1")
  void aRecordComesOutAsOneLineOfJsonAndGoesBackIn(@ForAll long seed) throws IOException {
    var random = new Random(seed);
    var message =
        new RecordContents(
            random.nextInt(1 << 30),
            bytes(random),
            bytes(random),
            List.of(new Header("\"\n", bytes(random))));
    boolean raw = random.nextBoolean();
    byte[] json = RecordJson.write(3, 9, message, raw);
    String line = decode(json);
    assertThat(line).isNotNull().doesNotContain("\n", "\r");
    JsonNode parsed = JACKSON.readTree(line);
    assertThat(parsed.get("offset").asInt()).isEqualTo(9);

    ProduceRecord back = RecordJson.read(JsonValue.parse(json, "record"));
    assertThat(back.partition()).isEqualTo(3);
    assertThat(back.timestamp()).isEqualTo(message.timestamp());
    assertThat(back.key()).isEqualTo(message.key());
    assertThat(back.headers()).usingRecursiveComparison().isEqualTo(message.headers());
    assertThat(parsed.has("value")).isEqualTo(!raw && isJson(message.value()));
    if (parsed.has("value")) {
      assertThat(decode(back.value()))
          .isEqualTo(decode(message.value()).replaceAll("[\r\n]", "").strip());
    } else {
      assertThat(back.value()).isEqualTo(message.value());
      assertThat(parsed.has("base64"))
          .isEqualTo(message.value() != null && decode(message.value()) == null);
    }
  }

  @Property(tries = 5000, seed = "2")
  void utf8IsWhatTheJdkSaysItIs(@ForAll long seed) {
    var random = new Random(seed);
    int[] edges = {
      0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5
    };
    byte[] bytes = new byte[1 + random.nextInt(4)];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) edges[i == 0 ? random.nextInt(edges.length) : random.nextInt(8)];
    }
    boolean isUtf8 = decode(bytes) != null;
    byte[] json = RecordJson.write(0, 0, new RecordContents(0, bytes, null, List.of()), false);
    assertThat(decode(json)).contains(isUtf8 ? "\"key\":" : "\"keyBase64\":");
    byte[] quoted =
        ByteBuffer.allocate(bytes.length + 2).put((byte) '"').put(bytes).put((byte) '"').array();
    assertThat(JsonValue.isValid(quoted)).isEqualTo(isUtf8);
  }

  /** Mostly JSON, or JSON with a fault in it. */
  private static byte[] bytes(Random random) {
    if (random.nextInt(10) == 0) {
      return null;
    }
    byte[] bytes = json(random, 3).getBytes(UTF_8);
    for (int faults = random.nextInt(3); faults > 0; faults--) {
      bytes[random.nextInt(bytes.length)] =
          random.nextInt(4) == 0 ? (byte) random.nextInt() : TRICKY[random.nextInt(TRICKY.length)];
    }
    return bytes;
  }

  private static String json(Random random, int depth) {
    String value =
        switch (depth == 0 ? 0 : random.nextInt(3)) {
          case 0 -> SCALARS[random.nextInt(SCALARS.length)];
          case 1 -> "[" + json(random, depth - 1) + "," + json(random, depth - 1) + "]";
          default -> "{\"k\":" + json(random, depth - 1) + ",\"e\":{}}";
        };
    return SPACES[random.nextInt(SPACES.length)] + value + SPACES[random.nextInt(SPACES.length)];
  }

  private static boolean isJson(byte[] bytes) {
    try {
      return bytes != null
          && decode(bytes) != null
          && !JACKSON.readTree(decode(bytes)).isMissingNode();
    } catch (IOException no) {
      return false;
    }
  }

  private static String decode(byte[] bytes) {
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException no) {
      return null;
    }
  }
}
