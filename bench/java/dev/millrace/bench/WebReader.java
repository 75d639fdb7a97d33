package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a topic in each of the ways that web clients can. It counts records by the one {@code @} in
 * each, since parsing them would take more of the machine than serving them does.
 */
record WebReader(InetSocketAddress server, String topic) {
  /** The field that makes a record count. */
  static final String MARK = "\"mark\":\"@\",";

  private static final int TIMEOUT_MS = 120_000;
  private static final int PAGE_TAIL_BYTES = 1024;
  private static final Pattern POSITION =
      Pattern.compile("\"offsets\":(\\{[^}]*}),\"ends\":(\\{[^}]*})");

  /**
   * Subscribes on that many sockets at once, and returns the seconds until each has its records.
   */
  double overWebSockets(int sockets, String from, String filter, int expected) throws IOException {
    List<WebSocket> open = new ArrayList<>();
    int[] counts = new int[sockets];
    try (Selector selector = Selector.open()) {
      for (int i = 0; i < sockets; i++) {
        int socket = i;
        open.add(new WebSocket(server));
        open.get(i)
            .readBy(
                selector, (bytes, start, end) -> counts[socket] += marksOrError(bytes, start, end));
      }
      long start = System.nanoTime();
      for (WebSocket socket : open) {
        socket.requestRecords(topic, from, filter);
      }
      while (Arrays.stream(counts).anyMatch(count -> count < expected)) {
        WebSocket.poll(selector, 1000);
        if (Load.secondsSince(start) > TIMEOUT_MS / 1e3) throw new IllegalStateException("stalled");
      }
      Arrays.stream(counts).forEach(count -> require(expected, count));
      return Load.secondsSince(start);
    } finally {
      for (WebSocket socket : open) socket.close();
    }
  }

  double overEvents(String filter, int expected) throws IOException {
    long start = System.nanoTime();
    HttpURLConnection call = open("/events?from=earliest&filter=" + encode(filter));
    byte[] buffer = new byte[1 << 16];
    int count = 0;
    InputStream in = call.getInputStream();
    for (int read; count < expected && (read = in.read(buffer)) > 0; ) {
      count += marks(buffer, 0, read);
    }
    double seconds = Load.secondsSince(start);
    call.disconnect();
    require(expected, count);
    return seconds;
  }

  double overPages(String filter, int expected) throws IOException {
    long start = System.nanoTime();
    byte[] page = new byte[8 << 20];
    int count = 0;
    for (String offsets = "{}", ends = ""; !offsets.equals(ends); ) {
      int size;
      try (InputStream in =
          open("/records?limit=10000&filter=" + encode(filter) + "&offsets=" + encode(offsets))
              .getInputStream()) {
        size = in.readNBytes(page, 0, page.length);
      }
      count += marks(page, 0, size);
      int tail = Math.min(size, PAGE_TAIL_BYTES);
      Matcher position = POSITION.matcher(new String(page, size - tail, tail, UTF_8));
      if (!position.find()) throw new IllegalStateException("a page has no offsets");
      offsets = position.group(1);
      ends = position.group(2);
    }
    require(expected, count);
    return Load.secondsSince(start);
  }

  /** The key's newest record. Asks again while the node is still building its table. */
  String lookUp(String key) throws IOException {
    HttpURLConnection call;
    do {
      call = open("/keys/" + key);
    } while (call.getResponseCode() == HttpURLConnection.HTTP_UNAVAILABLE);
    try (InputStream in = call.getInputStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  void post(byte[] body) throws IOException {
    HttpURLConnection call = open("/records");
    call.setRequestProperty("Content-Type", "application/json");
    call.setDoOutput(true);
    call.getOutputStream().write(body);
    try (InputStream in = call.getInputStream()) {
      in.readAllBytes();
    }
  }

  private HttpURLConnection open(String path) throws IOException {
    URI uri =
        URI.create(
            "http://"
                + server.getHostString()
                + ":"
                + server.getPort()
                + "/v1/topics/"
                + topic
                + path);
    var call = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
    call.setReadTimeout(TIMEOUT_MS);
    return call;
  }

  private static int marksOrError(byte[] message, int from, int to) {
    if (new String(message, from, Math.min(to - from, 16), UTF_8).contains("\"error\"")) {
      throw new IllegalStateException(new String(message, from, to - from, UTF_8));
    }
    return marks(message, from, to);
  }

  private static int marks(byte[] bytes, int from, int to) {
    // A string's search uses vector instructions, which a loop over the bytes does not.
    String text = new String(bytes, from, to - from, ISO_8859_1);
    int count = 0;
    for (int at = text.indexOf('@'); at >= 0; at = text.indexOf('@', at + 1)) count++;
    return count;
  }

  private static void require(int expected, int count) {
    if (count != expected)
      throw new IllegalStateException(count + " records came, not " + expected);
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }
}
