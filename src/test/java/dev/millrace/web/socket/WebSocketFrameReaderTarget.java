package dev.millrace.web.socket;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.millrace.fuzz.Choices;
import dev.millrace.fuzz.Oracles;
import dev.millrace.fuzz.Target;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.websocketx.CloseWebSocketFrame;
import io.netty.handler.codec.http.websocketx.ContinuationWebSocketFrame;
import io.netty.handler.codec.http.websocketx.CorruptedWebSocketFrameException;
import io.netty.handler.codec.http.websocketx.PingWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PongWebSocketFrame;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocket13FrameDecoder;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** A WebSocket's bytes: the same messages however they are cut, and those that Netty finds. */
public final class WebSocketFrameReaderTarget implements Target {
  /** A violation is an event whose opcode is its negated close status. */
  private static final int INVALID_TEXT = -WebSocketFrameReader.INVALID_DATA;

  private record Event(int opcode, ByteBuffer payload, boolean isTruncated) {}

  @Override
  public List<byte[]> seeds() {
    return List.of(
        // Text in two parts with a ping between them, then binary, then a close.
        seed(
            "01820102030468"
                + "69"
                + "898101020304aa"
                + "8081050607082a"
                + "828000000000"
                + "88820000000003e8"),
        seed(
            "81fe008001020304"
                + "61".repeat(128)
                + "8a8000000000"
                + "82ff000000010000000001020304ff"));
  }

  private static byte[] seed(String hex) {
    return Choices.seed(HexFormat.of().parseHex(hex), 100, 1, 7, 30);
  }

  @Override
  public void run(Choices input) {
    int limit = input.next();
    byte[] sizes = input.take(3);
    byte[] bytes = input.rest();
    List<Event> events =
        Oracles.allocatingAtMost(10_000 + 50L * bytes.length, () -> read(List.of(bytes), limit));
    assertEquals(events, read(Choices.cut(bytes, sizes), limit));
    // Netty stops sooner: at a close, and at a length that is longer than it need be.
    List<Event> nettyEvents = asNettyReads(bytes, limit);
    // But it reads on past text that is not UTF-8.
    long beforeInvalid = events.stream().takeWhile(event -> event.opcode != INVALID_TEXT).count();
    long common =
        beforeInvalid < events.size()
            ? Math.min(beforeInvalid, nettyEvents.size())
            : nettyEvents.size();
    assertEquals(
        nettyEvents.stream().limit(common).toList(), events.stream().limit(common).toList());
    assertTrue(events.stream().limit(Math.max(0, events.size() - 1)).noneMatch(e -> e.opcode < 0));
  }

  private static List<Event> read(List<byte[]> reads, int limit) {
    List<Event> events = new ArrayList<>();
    var reader =
        new WebSocketFrameReader(
            limit,
            new WebSocketFrameReader.Listener() {
              @Override
              public void onMessage(WebSocketFrameReader.InboundMessage message) {
                int opcode =
                    message.isText() ? WebSocketFrameReader.TEXT : WebSocketFrameReader.BINARY;
                events.add(
                    new Event(opcode, ByteBuffer.wrap(message.bytes()), message.isTruncated()));
              }

              @Override
              public void onControl(int opcode, byte[] payload) {
                events.add(new Event(opcode, ByteBuffer.wrap(payload), false));
              }

              @Override
              public void onViolation(int status, String reason) {
                events.add(new Event(-status, null, false));
              }
            });
    for (byte[] read : reads) {
      reader.read(ByteBuffer.wrap(read));
      assertTrue(reader.bufferedBytes() <= limit);
    }
    return events;
  }

  private static List<Event> asNettyReads(byte[] bytes, int limit) {
    var channel = new EmbeddedChannel(new WebSocket13FrameDecoder(true, false, 1 << 16));
    try {
      channel.writeInbound(Unpooled.copiedBuffer(bytes));
    } catch (CorruptedWebSocketFrameException violation) {
      // The frames before it are there to be read.
    }
    List<Event> events = new ArrayList<>();
    var message = new ByteArrayOutputStream();
    int opcode = 0;
    for (WebSocketFrame frame; (frame = channel.readInbound()) != null; frame.release()) {
      byte[] payload = ByteBufUtil.getBytes(frame.content());
      if (opcodeOf(frame) >= WebSocketFrameReader.CLOSE) {
        events.add(new Event(opcodeOf(frame), ByteBuffer.wrap(payload), false));
        continue;
      }
      opcode = frame instanceof ContinuationWebSocketFrame ? opcode : opcodeOf(frame);
      message.writeBytes(payload);
      if (frame.isFinalFragment()) {
        var kept = ByteBuffer.wrap(message.toByteArray(), 0, Math.min(limit, message.size()));
        events.add(new Event(opcode, kept, message.size() > limit));
        message.reset();
      }
    }
    channel.finishAndReleaseAll();
    return events;
  }

  private static int opcodeOf(WebSocketFrame frame) {
    if (frame instanceof CloseWebSocketFrame) {
      return WebSocketFrameReader.CLOSE;
    } else if (frame instanceof PingWebSocketFrame) {
      return WebSocketFrameReader.PING;
    } else if (frame instanceof PongWebSocketFrame) {
      return WebSocketFrameReader.PONG;
    }
    return frame instanceof TextWebSocketFrame
        ? WebSocketFrameReader.TEXT
        : WebSocketFrameReader.BINARY;
  }
}
