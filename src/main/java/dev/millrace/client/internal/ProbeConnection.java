package dev.millrace.client.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.internal.common.BrokerAddress;
import dev.millrace.client.internal.common.DaemonThreads;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/** A blocking socket on which {@link BrokerProbe} sends its requests. */
final class ProbeConnection implements Closeable {
  private static final short METADATA = 3;
  private static final short API_VERSIONS = 18;
  private static final int HTTP = 0x48545450;
  private static final int MAX_RESPONSE_BYTES = 1 << 20;

  /**
   * The id's bytes are a letter and line breaks, so that an HTTP server responds rather than waits.
   */
  private static final int CORRELATION_ID = 0x4d0d0a0a;

  private final BrokerAddress address;
  private Socket socket = new Socket(Proxy.NO_PROXY);

  ProbeConnection(BrokerAddress address, int timeoutMs) throws IOException {
    this.address = address;
    try {
      socket.connect(lookUp(address, timeoutMs), timeoutMs);
      socket.setSoTimeout(timeoutMs);
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  void startTls(SSLContext context) throws IOException {
    var secure =
        (SSLSocket)
            context.getSocketFactory().createSocket(socket, address.host(), address.port(), true);
    SSLParameters parameters = secure.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    secure.setSSLParameters(parameters);
    socket = secure;
    secure.startHandshake();
  }

  /** A broker responds to ApiVersions without authentication. */
  void requestApiVersions() throws IOException {
    call(API_VERSIONS, 0, new byte[0]);
  }

  /** The advertised addresses. A broker that wants credentials first closes the connection. */
  List<BrokerAddress> requestBrokers() throws IOException {
    byte[] noTopics = new byte[4];
    return BrokerAddress.readAll(call(METADATA, 1, noTopics));
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  /** The JDK's look-up takes no timeout. */
  private static InetSocketAddress lookUp(BrokerAddress address, int timeoutMs) throws IOException {
    InetSocketAddress found =
        DaemonThreads.supply(
                "millrace-probe", () -> new InetSocketAddress(address.host(), address.port()))
            .completeOnTimeout(null, timeoutMs, TimeUnit.MILLISECONDS)
            .join();
    if (found == null) {
      throw new SocketTimeoutException();
    }
    return found;
  }

  private ByteBuffer call(short apiKey, int version, byte[] body) throws IOException {
    byte[] client = "millrace".getBytes(UTF_8);
    ByteBuffer request = ByteBuffer.allocate(14 + client.length + body.length);
    request.putInt(request.capacity() - 4).putShort(apiKey).putShort((short) version);
    request.putInt(CORRELATION_ID).putShort((short) client.length).put(client).put(body);
    socket.getOutputStream().write(request.array());

    var in = new DataInputStream(socket.getInputStream());
    int size = in.readInt();
    if (size == HTTP) {
      throw new MillraceException(
          Code.BAD_REQUEST,
          address + " is an HTTP port; give the broker's TCP port, which is 9092 by default");
    }
    if (size < 4 || size > MAX_RESPONSE_BYTES || in.readInt() != CORRELATION_ID) {
      throw new ProtocolException();
    }
    byte[] response = new byte[size - 4];
    in.readFully(response);
    return ByteBuffer.wrap(response);
  }
}
