package dev.millrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/** A loopback HTTP server for pipes to post to. */
public final class Endpoint implements AutoCloseable {
  public record Post(Headers headers, JsonNode records) {}

  public record Response(int status, String body, Map<String, String> headers) {
    public static Response of(int status) {
      return new Response(status, "", Map.of());
    }
  }

  public final List<Post> posts = new CopyOnWriteArrayList<>();
  public final List<JsonNode> accepted = new CopyOnWriteArrayList<>();
  public volatile Function<Post, Response> responder = post -> Response.of(204);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;

  public Endpoint() throws IOException {
    this(HttpServer.create());
  }

  /** One that speaks HTTPS. */
  public static Endpoint showing(Certificates certificates) throws IOException {
    HttpsServer server = HttpsServer.create();
    server.setHttpsConfigurator(new HttpsConfigurator(certificates.client(certificates)));
    return new Endpoint(server);
  }

  private Endpoint(HttpServer server) throws IOException {
    this.server = server;
    server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(threads);
    server.createContext(
        "/",
        exchange -> {
          String text = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
          var post = new Post(exchange.getRequestHeaders(), PipeApi.parse(text).path("records"));
          posts.add(post);
          Response response = responder.apply(post);
          if (response.status() / 100 == 2) {
            accepted.addAll(post.records().valueStream().toList());
          }
          response.headers().forEach(exchange.getResponseHeaders()::add);
          byte[] body = response.body().getBytes(UTF_8);
          exchange.sendResponseHeaders(response.status(), body.length == 0 ? -1 : body.length);
          exchange.getResponseBody().write(body);
          exchange.close();
        });
    server.start();
  }

  public int port() {
    return server.getAddress().getPort();
  }

  public String url() {
    return (server instanceof HttpsServer ? "https" : "http") + "://127.0.0.1:" + port() + "/hook";
  }

  public List<Integer> numbers() {
    return accepted.stream().map(record -> record.at("/value/n").asInt()).toList();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
