package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.Map;

/** The least of a WebSocket client, so that thousands of them cost the machine little. */
final class WebSocket implements AutoCloseable {
  private static final int TEXT = 0x81;
  private static final int PONG = 0x8a;
  private static final int MAX_READ_BYTES = 1 << 18;

  interface Reader {
    void onMessage(byte[] bytes, int from, int to) throws IOException;
  }

  private final SocketChannel channel;
  private ByteBuffer input = ByteBuffer.allocate(1 << 11);

  WebSocket(InetSocketAddress server) throws IOException {
    this(server, "");
  }

  /** Each of the headers ends its line. */
  WebSocket(InetSocketAddress server, String headers) throws IOException {
    channel = SocketChannel.open(server);
    channel.write(
        UTF_8.encode(
            "GET /v1/ws HTTP/1.1\r\nHost: 127.0.0.1:"
                + server.getPort()
                + "\r\nUpgrade: websocket\r\n"
                + headers
                + "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"));
    await("\r\n\r\n");
  }

  /** Waits for the answer, and drops whatever comes with it. */
  WebSocket subscribe(String topic) throws IOException {
    send("{'op':'subscribe','id':'s','topic':'" + topic + "'}");
    await("subscribed");
    return this;
  }

  /** Subscribes without waiting for the answer. An empty filter is none. */
  void requestRecords(String topic, String from, String filter) throws IOException {
    sendText(
        JsonObject.of("op", "subscribe", "id", "s", "topic", topic, "from", from, "filter", filter)
            .encode());
  }

  void sendText(String text) throws IOException {
    send(TEXT, text.getBytes(UTF_8));
  }

  /** JSON with single quotes for double ones. */
  void send(String json) throws IOException {
    sendText(json.replace('\'', '"'));
  }

  /** From now on, {@link #poll} hands its messages to the reader. */
  void readBy(Selector selector, Reader reader) throws IOException {
    channel
        .configureBlocking(false)
        .register(selector, SelectionKey.OP_READ, Map.entry(this, reader));
  }

  /** Reads from the sockets that have something, and says whether any had. */
  static boolean poll(Selector selector, long waitMs) throws IOException {
    boolean any = selector.select(waitMs) > 0;
    for (SelectionKey key : selector.selectedKeys()) {
      var pair = (Map.Entry<?, ?>) key.attachment();
      ((WebSocket) pair.getKey()).read((Reader) pair.getValue());
    }
    selector.selectedKeys().clear();
    return any;
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }

  /** Waits for the text, and drops whatever comes with it. */
  void await(String text) throws IOException {
    ByteBuffer seen = ByteBuffer.allocate(4096);
    while (!new String(seen.array(), 0, seen.position(), UTF_8).contains(text)) {
      if (channel.read(seen) <= 0)
        throw new IOException("got " + new String(seen.array(), UTF_8).trim());
    }
  }

  private void send(int head, byte[] payload) throws IOException {
    ByteBuffer frame = ByteBuffer.allocate(8 + payload.length).put((byte) head);
    if (payload.length < 126) frame.put((byte) (0x80 | payload.length));
    else frame.put((byte) (0x80 | 126)).putChar((char) payload.length);
    channel.write(frame.putInt(0).put(payload).flip());
  }

  @SuppressWarnings("ByteBufferBackingArray") // It was allocated here.
  private void read(Reader reader) throws IOException {
    ByteBuffer in = input;
    if (channel.read(in) < 0) throw new IOException("the server closed a socket");
    boolean wasFilled = !in.hasRemaining();
    for (in.flip(); in.remaining() >= 2; ) {
      int at = in.position();
      int code = in.get(at + 1) & 0x7f;
      int head = code < 126 ? 2 : code == 126 ? 4 : 10;
      if (in.remaining() < head) break;
      int size = code < 126 ? code : code == 126 ? in.getChar(at + 2) : in.getInt(at + 6);
      if (in.remaining() < head + size) break;
      int end = at + head + size;
      if ((in.get(at) & 0xf) == 9) send(PONG, Arrays.copyOfRange(in.array(), at + head, end));
      else if (in.get(at) >= 0) throw new IOException("fragmented messages are not supported here");
      else reader.onMessage(in.array(), at + head, end);
      in.position(end);
    }
    in.compact();
    if (!in.hasRemaining() || (wasFilled && in.capacity() < MAX_READ_BYTES))
      input = ByteBuffer.allocate(in.capacity() * 2).put(in.flip());
  }
}
