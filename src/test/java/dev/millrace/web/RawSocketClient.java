package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;

/** A client that reads, and so answers pings, only when the test says so. */
final class RawSocketClient implements AutoCloseable {
  record Frame(int head, String payload) {}

  final Socket socket;
  private final DataInputStream input;

  RawSocketClient(int port) throws IOException {
    this(new Socket(), port);
  }

  RawSocketClient(Socket unconnected, int port) throws IOException {
    socket = unconnected;
    socket.setReceiveBufferSize(16 << 10);
    socket.setSoTimeout(20_000);
    socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    input = new DataInputStream(socket.getInputStream());
  }

  /** Returns the response's head. */
  String request(String target, String... headers) throws IOException {
    write(
        ("GET " + target + " HTTP/1.1\r\n" + String.join("\r\n", headers) + "\r\n\r\n")
            .getBytes(UTF_8));
    return readResponseHead();
  }

  /** The body is for the caller to write. */
  void beginPost(String target, int bodyBytes, String header) throws IOException {
    write(
        "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n%s\r\n\r\n"
            .formatted(target, bodyBytes, header)
            .getBytes(UTF_8));
  }

  String readResponseHead() throws IOException {
    var head = new StringBuilder();
    while (head.indexOf("\r\n\r\n") < 0) {
      head.append((char) input.readUnsignedByte());
    }
    return head.toString();
  }

  String handshake(String header) throws IOException {
    return handshake("localhost", header);
  }

  String handshake(String host, String header) throws IOException {
    return request(
        "/v1/ws",
        "Host: " + host,
        "Upgrade: websocket",
        "Connection: Upgrade",
        "Sec-WebSocket-Version: 13",
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
        header);
  }

  RawSocketClient upgrade() throws IOException {
    assertThat(handshake("Sec-WebSocket-Extensions: permessage-deflate"))
        .startsWith("HTTP/1.1 101")
        .doesNotContain("deflate");
    return this;
  }

  RawSocketClient subscribe(String topic, String fields) throws IOException {
    upgrade()
        .write(
            frame(
                0x81, TestJson.text("{'op':'subscribe','id':'s','topic':'%s',%s}", topic, fields)));
    assertThat(receive().get("op").asText()).isEqualTo("subscribed");
    return this;
  }

  static byte[] frame(int head, String payload) {
    byte[] bytes = payload.getBytes(UTF_8);
    ByteBuffer frame =
        ByteBuffer.allocate((bytes.length < 126 ? 6 : 14) + bytes.length).put((byte) head);
    if (bytes.length < 126) {
      frame.put((byte) (0x80 | bytes.length));
    } else {
      frame.put((byte) 0xff).putLong(bytes.length);
    }
    return frame.putInt(0).put(bytes).array();
  }

  void write(byte[] bytes) throws IOException {
    socket.getOutputStream().write(bytes);
  }

  Frame readFrame() throws IOException {
    int head = input.readUnsignedByte();
    int code = input.readUnsignedByte();
    int length =
        code < 126 ? code : code == 126 ? input.readUnsignedShort() : (int) input.readLong();
    return new Frame(head, new String(input.readNBytes(length), UTF_8));
  }

  /** The next message, which must be one whole text frame. Pings on the way are answered. */
  JsonNode receive() throws IOException {
    Frame frame = readFrame();
    while (frame.head() == 0x89) {
      write(frame(0x8a, frame.payload()));
      frame = readFrame();
    }
    assertThat(frame.head()).isEqualTo(0x81);
    return TestJson.parse(frame.payload());
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
