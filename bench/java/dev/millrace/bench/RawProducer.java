package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.kafka.common.Node;

/**
 * Sends ready-made requests with acks=all, so that the broker is the limit, not a client on its
 * cores. Every count is checked against the logs' ends.
 */
final class RawProducer {
  private static final int IN_FLIGHT = 5;

  private static final class Connection {
    SocketChannel channel;
    ByteBuffer requests;
    int requestSize;
    int unanswered;
    final ByteBuffer replies = ByteBuffer.allocate(4096);
  }

  private final Target target;
  private final String topic;
  private final int partitions;
  private final int batch;
  private final Selector selector = Selector.open();
  private final List<Connection> all = new ArrayList<>();

  /** Creates the topic. Each request holds {@code batch} records. */
  RawProducer(
      Target target, String topic, int partitions, int connections, int batch, String... settings)
      throws Exception {
    this.target = target;
    this.topic = topic;
    this.partitions = partitions;
    this.batch = batch;
    List<Node> leaders = target.create(topic, partitions, settings);
    for (int i = 0; i < connections; i++) {
      Node leader = leaders.get(i % partitions);
      byte[] request = produceRequest(i % partitions, i, batch);
      Connection connection = new Connection();
      connection.channel = SocketChannel.open(new InetSocketAddress(leader.host(), leader.port()));
      connection
          .channel
          .setOption(StandardSocketOptions.TCP_NODELAY, true)
          .configureBlocking(false);
      connection.channel.register(selector, SelectionKey.OP_READ, connection);
      connection.requestSize = request.length;
      connection.requests = ByteBuffer.allocateDirect(request.length).put(request);
      all.add(connection);
    }
  }

  void measure(int mostWarmUps, int seconds) throws Exception {
    long[] before = {0};
    target.processes.warmUp(mostWarmUps, () -> before[0] += pump(2));
    double cpu = target.processes.cpuSeconds();
    long start = System.nanoTime();
    long requests = pump(seconds);
    double elapsed = Load.secondsSince(start);
    double used = target.processes.cpuSeconds() - cpu;
    target.expectRecords(topic, partitions, (before[0] + requests) * batch);
    Load.print(topic + ".records_per_s", requests * batch / elapsed);
    Load.print(topic + ".mb_per_s", megabytes(requests) / elapsed);
    Load.print(topic + ".broker_us_per_record", used * 1e6 / (requests * batch));
    target.delete(topic);
  }

  double megabytes(long requests) {
    return requests * all.stream().mapToInt(each -> each.requestSize).average().orElseThrow() / 1e6;
  }

  /** Keeps five requests in flight on each connection, one write each, and returns the acks. */
  long pump(int seconds) throws IOException {
    return pumpMs(seconds * 1000);
  }

  long pumpMs(int ms) throws IOException {
    long end = System.nanoTime() + ms * 1_000_000L;
    long acked = 0;
    long open = 0;
    for (Connection connection : all) open += fill(connection, true);
    while (open > 0) {
      if (selector.select(30_000) == 0) throw new IllegalStateException("no answer for 30 s");
      boolean more = System.nanoTime() < end;
      for (SelectionKey key : selector.selectedKeys()) {
        Connection connection = (Connection) key.attachment();
        int answers = key.isReadable() ? readAcks(connection) : 0;
        acked += answers;
        open += fill(connection, more) - answers;
      }
      selector.selectedKeys().clear();
    }
    return acked;
  }

  private int fill(Connection connection, boolean more) throws IOException {
    int started = 0;
    ByteBuffer request = connection.requests;
    while (request.hasRemaining() || (more && connection.unanswered < IN_FLIGHT)) {
      if (!request.hasRemaining()) {
        request.rewind();
        connection.unanswered++;
        started++;
      }
      connection.channel.write(request);
      if (request.hasRemaining()) break;
    }
    int interest = SelectionKey.OP_READ | (request.hasRemaining() ? SelectionKey.OP_WRITE : 0);
    connection.channel.keyFor(selector).interestOps(interest);
    return started;
  }

  private int readAcks(Connection connection) throws IOException {
    ByteBuffer replies = connection.replies;
    if (connection.channel.read(replies) < 0)
      throw new IOException("the broker closed a connection");
    replies.flip();
    int answers = 0;
    while (replies.remaining() >= 4
        && replies.remaining() >= 4 + replies.getInt(replies.position())) {
      int at = replies.position();
      short error = replies.getShort(at + 22 + topic.length());
      if (error != 0) throw new IllegalStateException("produce failed with error " + error);
      replies.position(at + 4 + replies.getInt(at));
      answers++;
    }
    replies.compact();
    connection.unanswered -= answers;
    return answers;
  }

  /** A Produce v7 request that holds one uncompressed batch of real records. */
  private byte[] produceRequest(int partition, int firstLine, int count) {
    ByteBuffer out = ByteBuffer.allocate(1 << 20);
    out.putInt(0).putShort((short) 0).putShort((short) 7).putInt(1).putShort((short) -1);
    out.putShort((short) -1).putShort((short) -1).putInt(30_000);
    out.putInt(1)
        .putShort((short) topic.length())
        .put(topic.getBytes(UTF_8))
        .putInt(1)
        .putInt(partition);
    int start = out.position() + 4;
    long now = System.currentTimeMillis();
    out.putInt(0).putLong(0).putInt(0).putInt(-1).put((byte) 2).putInt(0).putShort((short) 0);
    out.putInt(count - 1)
        .putLong(now)
        .putLong(now)
        .putLong(-1)
        .putShort((short) -1)
        .putInt(-1)
        .putInt(count);
    for (int i = 0; i < count; i++) {
      byte[] value = target.line(firstLine + i);
      out.put(varint(4 + varint(i).length + varint(value.length).length + value.length));
      out.putShort((short) 0).put(varint(i)).put(varint(-1)).put(varint(value.length));
      out.put(value).put((byte) 0);
    }
    int end = out.position();
    CRC32C crc = new CRC32C();
    crc.update(out.array(), start + 21, end - start - 21);
    out.putInt(0, end - 4).putInt(start - 4, end - start).putInt(start + 8, end - start - 12);
    out.putInt(start + 17, (int) crc.getValue());
    return Arrays.copyOf(out.array(), end);
  }

  private static byte[] varint(int value) {
    ByteBuffer out = ByteBuffer.allocate(5);
    int rest = (value << 1) ^ (value >> 31);
    for (; rest >>> 7 != 0; rest >>>= 7) out.put((byte) (rest | 0x80));
    return Arrays.copyOf(out.put((byte) rest).array(), out.position());
  }
}
