package dev.millrace.kafka.group;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A loopback proxy that can drop its connections, as a network between two live ends does. */
final class DisconnectingProxy implements AutoCloseable {
  private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();

  DisconnectingProxy() throws IOException {}

  String address() {
    return "127.0.0.1:" + server.getLocalPort();
  }

  void forwardTo(int port) {
    inBackground(
        () -> {
          while (!server.isClosed()) {
            Socket near = server.accept();
            Socket far = new Socket(InetAddress.getLoopbackAddress(), port);
            sockets.addAll(List.of(near, far));
            pipe(near, far);
            pipe(far, near);
          }
        });
  }

  /** Returns how many connections there were. */
  int disconnectAll() throws IOException {
    List<Socket> open = sockets.stream().filter(socket -> !socket.isClosed()).toList();
    for (Socket socket : open) {
      socket.close();
    }
    return open.size() / 2;
  }

  @Override
  public void close() throws IOException {
    server.close();
    disconnectAll();
  }

  private static void pipe(Socket from, Socket to) {
    inBackground(
        () -> {
          try (from;
              to) {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
          }
        });
  }

  private interface Job {
    void run() throws IOException;
  }

  private static void inBackground(Job job) {
    Thread thread =
        new Thread(
            () -> {
              try {
                job.run();
              } catch (IOException closed) {
                // That is how every job ends.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }
}
