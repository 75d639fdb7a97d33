package dev.millrace.pipe.changes.database;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import javax.net.SocketFactory;

/**
 * Makes sockets that let a thread send heartbeats while it waits to read. The driver lets no other
 * thread write meanwhile, and ends a replication stream at its first timeout.
 */
public final class HeartbeatSocketFactory extends SocketFactory {
  static final int INTERVAL_MS = 1000;

  private static final ThreadLocal<Heartbeat> HEARTBEAT = new ThreadLocal<>();

  interface Heartbeat {
    void send() throws SQLException;
  }

  /** From now on, the calling thread sends it after each interval in which nothing arrives. */
  static void sendWhileWaiting(Heartbeat heartbeat) {
    HEARTBEAT.set(heartbeat);
  }

  @Override
  public Socket createSocket() {
    return new HeartbeatSocket();
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw onlyUnconnected();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress localHost, int localPort) {
    throw onlyUnconnected();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    throw onlyUnconnected();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) {
    throw onlyUnconnected();
  }

  private static UnsupportedOperationException onlyUnconnected() {
    return new UnsupportedOperationException("The driver connects its sockets itself");
  }

  private static final class HeartbeatSocket extends Socket {
    private final ReadBatcher batcher = new ReadBatcher();

    @Override
    public InputStream getInputStream() throws IOException {
      return new FilterInputStream(super.getInputStream()) {
        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
          Heartbeat heartbeat = HEARTBEAT.get();
          return heartbeat == null
              ? in.read(into, offset, length)
              : readWith(heartbeat, in, into, offset, length);
        }
      };
    }

    private int readWith(Heartbeat heartbeat, InputStream in, byte[] into, int offset, int length)
        throws IOException {
      batcher.beforeRead();
      int timeoutMs = getSoTimeout();
      setSoTimeout(INTERVAL_MS);
      for (long waitedMs = INTERVAL_MS; ; waitedMs += INTERVAL_MS) {
        try {
          int count = in.read(into, offset, length);
          batcher.afterRead(count);
          setSoTimeout(timeoutMs);
          return count;
        } catch (SocketTimeoutException silence) {
          if (timeoutMs > 0 && waitedMs > timeoutMs) {
            throw silence;
          }
        }
        try {
          heartbeat.send();
        } catch (SQLException broken) {
          throw new IOException(broken.getMessage(), broken);
        }
      }
    }
  }
}
