package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;

/** Core NATS, which stores nothing: a subject for each user, read over its own WebSocket port. */
final class NatsServer implements LiveServer {
  private static final String CONNECT = "CONNECT {\"verbose\":false}\r\n";

  private final InetSocketAddress webSockets;
  private final Socket publisher;

  NatsServer(InetSocketAddress tcp, InetSocketAddress webSockets) throws IOException {
    this.webSockets = webSockets;
    publisher = new Socket(tcp.getAddress(), tcp.getPort());
    publisher.setTcpNoDelay(true);
    publisher.getOutputStream().write(CONNECT.getBytes(UTF_8));
  }

  @Override
  public WebSocket subscribe(String user) throws IOException {
    var socket = new WebSocket(webSockets);
    // The answer to the ping shows that the subscription is in place.
    socket.sendText(CONNECT + "SUB to_" + user + " 1\r\nPING\r\n");
    socket.await("PONG");
    return socket;
  }

  @Override
  public void publish(String user, byte[] value) throws IOException {
    var message = new ByteArrayOutputStream();
    message.write(("PUB to_" + user + " " + value.length + "\r\n").getBytes(UTF_8));
    message.write(value);
    message.write("\r\n".getBytes(UTF_8));
    message.writeTo(publisher.getOutputStream());
  }

  @Override
  public void close() throws IOException {
    publisher.close();
  }
}
