package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A second opinion on JSON. */
public final class Jackson {
  private static final ObjectMapper MAPPER =
      new ObjectMapper(
          JsonFactory.builder()
              .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxNumberLength(Integer.MAX_VALUE).build())
              .build());

  private Jackson() {}

  /** Whether the bytes are one value in UTF-8, no deeper than this, with no half of a pair. */
  public static boolean accepts(byte[] bytes, int maxDepth) {
    try (JsonParser parser = MAPPER.createParser(text(bytes))) {
      do {
        JsonToken token = parser.nextToken();
        if (token == null
            || parser.getParsingContext().getNestingDepth() > maxDepth
            || !UTF_8.newEncoder().canEncode(parser.getText())) {
          return false;
        }
      } while (!parser.getParsingContext().inRoot());
      return parser.nextToken() == null;
    } catch (IOException notJson) {
      return false;
    }
  }

  public static JsonNode tree(byte[] bytes) throws IOException {
    return MAPPER.readTree(text(bytes));
  }

  private static String text(byte[] bytes) throws IOException {
    return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
  }
}
