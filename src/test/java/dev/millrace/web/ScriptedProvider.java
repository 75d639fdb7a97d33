package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.KeyPair;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** An OpenID Connect provider on loopback that gives the answers which a test sets. */
final class ScriptedProvider implements AutoCloseable {
  private record Answer(int status, Function<String, JsonObject> toRequest) {}

  private final HttpServer server;
  private final Map<String, Answer> answers = new ConcurrentHashMap<>();
  private final Map<String, String> requests = new ConcurrentHashMap<>();

  ScriptedProvider(KeyPair keys) throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::serve);
    server.start();
    answer("/.well-known/openid-configuration", 200, description());
    answer("/keys", 200, new JsonObject(ProviderTokensTest.jwks(keys)));
  }

  String issuer() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/";
  }

  JsonObject description() {
    return new JsonObject()
        .put("issuer", issuer())
        .put("authorization_endpoint", issuer() + "authorize?tenant=1")
        .put("token_endpoint", issuer() + "token")
        .put("userinfo_endpoint", issuer() + "me")
        .put("jwks_uri", issuer() + "keys");
  }

  void answer(String path, int status, JsonObject json) {
    answers.put(path, new Answer(status, request -> json));
  }

  void refuseWithTheRequest(String path) {
    answers.put(
        path,
        new Answer(
            400,
            request -> JsonObject.of("error", "invalid_request", "error_description", request)));
  }

  /** The last one's Authorization header and body, or null. */
  String takeRequest(String path) {
    return requests.remove(path);
  }

  private void serve(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    String request = exchange.getRequestHeaders().getFirst("Authorization") + " " + body;
    requests.put(path, request);
    Answer answer = answers.getOrDefault(path, new Answer(404, unused -> new JsonObject()));
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(answer.status(), 0);
    exchange.getResponseBody().write(answer.toRequest().apply(request).encode().getBytes(UTF_8));
    exchange.close();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
