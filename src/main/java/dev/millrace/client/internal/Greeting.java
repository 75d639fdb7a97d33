package dev.millrace.client.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/** The first words with a broker, over a blocking socket of their own. */
final class Greeting implements Closeable {
  private static final short METADATA = 3;
  private static final short API_VERSIONS = 18;
  private static final int HTTP = 0x48545450;
  private static final int MAX_ANSWER_BYTES = 1 << 20;

  /** It holds a letter and line breaks, so that an HTTP server answers rather than waits. */
  private static final int CORRELATION_ID = 0x4d0d0a0a;

  private final Address address;
  private Socket socket = new Socket(Proxy.NO_PROXY);

  Greeting(Address address, int timeoutMs) throws IOException {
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

  /** Any broker answers this, whoever asks. */
  void askVersions() throws IOException {
    ask(API_VERSIONS, 0, new byte[0]);
  }

  /** Where clients are told to connect. A broker that wants credentials first hangs up. */
  List<Address> askBrokers() throws IOException {
    byte[] noTopics = new byte[4];
    ByteBuffer answer = ask(METADATA, 1, noTopics);
    List<Address> brokers = new ArrayList<>();
    for (int left = answer.getInt(); left > 0; left--) {
      var unusedNode = answer.getInt();
      brokers.add(new Address(text(answer), answer.getInt()));
      var unusedRack = text(answer);
    }
    return brokers;
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  /** The JDK's look-up takes no timeout. */
  private static InetSocketAddress lookUp(Address address, int timeoutMs) throws IOException {
    InetSocketAddress found =
        Threads.supply(
                "millrace-probe", () -> new InetSocketAddress(address.host(), address.port()))
            .completeOnTimeout(null, timeoutMs, TimeUnit.MILLISECONDS)
            .join();
    if (found == null) {
      throw new SocketTimeoutException();
    }
    return found;
  }

  private ByteBuffer ask(short call, int version, byte[] body) throws IOException {
    byte[] client = "millrace".getBytes(UTF_8);
    ByteBuffer request = ByteBuffer.allocate(14 + client.length + body.length);
    request.putInt(request.capacity() - 4).putShort(call).putShort((short) version);
    request.putInt(CORRELATION_ID).putShort((short) client.length).put(client).put(body);
    socket.getOutputStream().write(request.array());

    var in = new DataInputStream(socket.getInputStream());
    int size = in.readInt();
    if (size == HTTP) {
      throw new MillraceException(
          Code.BAD_REQUEST,
          address + " is an HTTP port; give the broker's TCP port, which is 9092 by default");
    }
    if (size < 4 || size > MAX_ANSWER_BYTES || in.readInt() != CORRELATION_ID) {
      throw new ProtocolException();
    }
    byte[] answer = new byte[size - 4];
    in.readFully(answer);
    return ByteBuffer.wrap(answer);
  }

  private static String text(ByteBuffer from) {
    byte[] bytes = new byte[Math.max(0, from.getShort())];
    from.get(bytes);
    return new String(bytes, UTF_8);
  }
}
