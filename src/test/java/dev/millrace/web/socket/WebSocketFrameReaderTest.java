package dev.millrace.web.socket;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.websocketx.ContinuationWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PingWebSocketFrame;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocket13FrameEncoder;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WebSocketFrameReaderTest {
  private static final int LIMIT = 70_000;
  private static final int[] SIZES = {0, 1, 125, 126, 65_535, 65_536, LIMIT, LIMIT + 1};
  private static final HexFormat HEX = HexFormat.of();

  @Property(tries = 30, seed = "1")
  void readsWhatNettyWritesHoweverItIsCutUp(@ForAll long seed) {
    var random = new Random(seed);
    var client = new EmbeddedChannel(new WebSocket13FrameEncoder(true));
    List<String> expected = new ArrayList<>();
    for (int n = 0; n < 3; n++) {
      byte[] message = new byte[SIZES[random.nextInt(SIZES.length)]];
      random.nextBytes(message);
      for (int i = 0; i < message.length; i++) {
        message[i] &= 0x7f;
      }
      int split = random.nextInt(message.length + 1);
      if (random.nextBoolean()) {
        client.writeOutbound(new TextWebSocketFrame(Unpooled.wrappedBuffer(message)));
      } else {
        client.writeOutbound(
            new TextWebSocketFrame(false, 0, Unpooled.wrappedBuffer(message, 0, split)),
            new PingWebSocketFrame(Unpooled.wrappedBuffer(new byte[] {7})),
            new ContinuationWebSocketFrame(
                true, 0, Unpooled.wrappedBuffer(message, split, message.length - split)));
        expected.add("9 07");
      }
      expected.add(
          (message.length > LIMIT)
              + " "
              + HEX.formatHex(message, 0, Math.min(message.length, LIMIT)));
    }
    var wire = new ByteArrayOutputStream();
    for (ByteBuf part = client.readOutbound(); part != null; part = client.readOutbound()) {
      wire.writeBytes(ByteBufUtil.getBytes(part));
      part.release();
    }
    assertThat(read(wire.toByteArray(), 1 + random.nextInt(random.nextBoolean() ? 9 : 90_000)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "8100",
        "c180",
        "8380",
        "8080",
        "0980",
        "89fe",
        "0180000000008180",
        "81ff800000000000000000000000"
      })
  void stopsAtABrokenFrame(String hex) {
    assertThat(read(HEX.parseHex(hex + "818000000000"), 100)).containsExactly("violation");
  }

  @Property(tries = 3000, seed = "1")
  void textIsRefusedExactlyIfItIsNotUtf8HoweverItIsFragmented(@ForAll long seed) {
    var random = new Random(seed);
    byte[] text = "aé€😀\ud7ff\udbff\udfff".getBytes(UTF_8);
    text = Arrays.copyOf(text, text.length - random.nextInt(2) * random.nextInt(text.length));
    if (random.nextBoolean()) {
      text[random.nextInt(text.length)] = (byte) random.nextInt();
    }
    int split = random.nextInt(text.length + 1);
    String wire =
        "01%02x00000000%s80%02x00000000%s"
            .formatted(
                0x80 | split,
                HEX.formatHex(text, 0, split),
                0x80 | (text.length - split),
                HEX.formatHex(text, split, text.length));
    boolean isValid = Arrays.equals(text, new String(text, UTF_8).getBytes(UTF_8));

    assertThat(read(HEX.parseHex(wire), 1 + random.nextInt(30)))
        .containsExactly(isValid ? "false " + HEX.formatHex(text) : "violation");
  }

  private static List<String> read(byte[] wire, int step) {
    List<String> received = new ArrayList<>();
    var reader =
        new WebSocketFrameReader(
            LIMIT,
            new WebSocketFrameReader.Listener() {
              @Override
              public void onMessage(WebSocketFrameReader.InboundMessage message) {
                received.add(message.isTruncated() + " " + HEX.formatHex(message.bytes()));
              }

              @Override
              public void onControl(int opcode, byte[] payload) {
                received.add(opcode + " " + HEX.formatHex(payload));
              }

              @Override
              public void onViolation(int status, String reason) {
                received.add("violation");
              }
            });
    for (int at = 0; at < wire.length; at += step) {
      reader.read(ByteBuffer.wrap(wire, at, Math.min(step, wire.length - at)));
    }
    return received;
  }
}
