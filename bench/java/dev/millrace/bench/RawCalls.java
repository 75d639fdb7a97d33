package dev.millrace.bench;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;

/** One connection that makes one Kafka call at a time, with no client's threads or timers. */
final class RawCalls implements AutoCloseable {
  private final SocketChannel channel;
  private ByteBuffer answer = ByteBuffer.allocateDirect(1024);

  RawCalls(InetSocketAddress broker) throws IOException {
    channel = SocketChannel.open(broker).setOption(StandardSocketOptions.TCP_NODELAY, true);
  }

  void send(ApiMessage request, int version) throws IOException {
    var header = new RequestHeader(ApiKeys.forId(request.apiKey()), (short) version, "bench", 0);
    ByteBuffer body =
        RequestUtils.serialize(header.data(), header.headerVersion(), request, (short) version);
    channel.write(new ByteBuffer[] {ByteBuffer.allocate(4).putInt(0, body.remaining()), body});
  }

  /** For flexible versions. Records in it are valid until the next answer. */
  <T extends ApiMessage> T receive(T into, int version) throws IOException {
    int size = read(4).getInt();
    ResponseHeader.parse(read(size), (short) 1);
    into.read(new ByteBufferAccessor(answer), (short) version);
    return into;
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }

  private ByteBuffer read(int bytes) throws IOException {
    if (answer.capacity() < bytes) {
      answer = ByteBuffer.allocateDirect(2 * bytes);
    }
    for (answer.clear().limit(bytes); answer.hasRemaining(); ) {
      if (channel.read(answer) < 0) throw new EOFException("the broker closed a connection");
    }
    return answer.flip();
  }
}
