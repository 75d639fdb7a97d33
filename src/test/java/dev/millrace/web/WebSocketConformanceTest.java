package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What RFC 6455 asks of a server whose client breaks its rules. */
class WebSocketConformanceTest extends WebTestBase {
  private static final HexFormat HEX = HexFormat.of();

  /** Each frame is its first byte, and then its payload. */
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          8803e8,          1000
          8803e8c3a9,      1000
          880bb8,          3000
          881387,          4999
          8803,            1002
          880000,          1002
          8803e7,          1002
          8803ec,          1002
          8803ed,          1002
          8803ee,          1002
          8803f7,          1002
          880bb7,          1002
          881388,          1002
          88ffff,          1002
          8803e8ff,        1007
          8803e8c3,        1007
          81ff,            1007
          81c080,          1007
          81eda080,        1007
          81f4908080,      1007
          0161c3 80,       1007
          01e282 0061,     1007
          0161ff,          1007
          """)
  void closesWithTheStatusThatIsDue(String frames, int status) throws IOException {
    RawSocketClient client = rawClient().upgrade();
    for (String frame : frames.split(" ", -1)) {
      int length = frame.length() / 2 - 1;
      client.write(
          HEX.parseHex(
              "%s%02x00000000%s"
                  .formatted(frame.substring(0, 2), 0x80 | length, frame.substring(2))));
    }

    ByteBuffer close = ByteBuffer.wrap(client.socket.getInputStream().readNBytes(4));
    assertThat(close.get(0)).isEqualTo((byte) 0x88);
    assertThat(close.getShort(2)).isEqualTo((short) status);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          : Upgrade   | : keep-alive, upgrade         | 101 | Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=
          websocket   | WebSocket                     | 101 | Upgrade: websocket
          Version: 13 | Version: 8                    | 426 | Sec-WebSocket-Version: 13
          Version: 13 | Other: 13                     | 400 | Sec-WebSocket-Version: 13
          Key: dGhl   | Other: dGhl                   | 400 | application/json
          Key: dGhl   | 'Key: '                       | 400 | application/json
          Key: dGhl   | Key: !!!!                     | 400 | application/json
          Other: 1    | Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA== | 400 | application/json
          : Upgrade   | : no-upgrades                 | 400 | application/json
          websocket   | websockets                    | 400 | application/json
          HTTP/1.1    | HTTP/1.0                      | 400 | application/json
          Host        | Other                         | 400 | application/json
          GET         | POST                          | 405 | Allow: GET
          """)
  void answersAHandshake(String part, String replacement, int status, String header)
      throws IOException {
    String valid =
        """
        GET /v1/ws HTTP/1.1\r
        Host: localhost\r
        Upgrade: websocket\r
        Connection: Upgrade\r
        Sec-WebSocket-Version: 13\r
        Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r
        Other: 1\r
        \r
        """;
    RawSocketClient client = rawClient();
    client.write(valid.replace(part, replacement).getBytes(StandardCharsets.US_ASCII));

    assertThat(client.readResponseHead())
        .containsPattern("^HTTP/1.. " + status)
        .containsIgnoringCase(header);
  }
}
