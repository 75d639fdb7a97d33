package dev.millrace.web;

import dev.millrace.web.common.WebError;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks a client's opening handshake by RFC 6455, section 4.2.1. */
final class WebSocketHandshake {
  private static final String VERSION_HEADER = "Sec-WebSocket-Version";
  private static final String VERSION = "13";
  private static final Pattern SIXTEEN_BYTES = Pattern.compile("[A-Za-z0-9+/]{22}==");

  private WebSocketHandshake() {}

  /** Null for a valid one. Else the response has been given the headers that go with the error. */
  static @Nullable WebError check(HttpServerRequest request) {
    if (!request.canUpgradeToWebSocket()
        || !lists(request, HttpHeaders.UPGRADE, "websocket")
        || !lists(request, HttpHeaders.CONNECTION, "upgrade")) {
      return invalid(
          400, "This route is for WebSocket clients; a proxy must pass the Upgrade header on");
    }
    List<String> versions = request.headers().getAll(VERSION_HEADER);
    if (!versions.equals(List.of(VERSION))) {
      request.response().putHeader(VERSION_HEADER, VERSION).putHeader("Upgrade", "websocket");
      return invalid(versions.size() == 1 ? 426 : 400, "Send " + VERSION_HEADER + ": " + VERSION);
    }
    List<String> keys = request.headers().getAll("Sec-WebSocket-Key");
    return keys.size() == 1 && SIXTEEN_BYTES.matcher(keys.get(0)).matches()
        ? null
        : invalid(400, "Send one Sec-WebSocket-Key, of 16 bytes in Base64");
  }

  private static boolean lists(HttpServerRequest request, CharSequence header, String token) {
    return request.headers().getAll(header).stream()
        .flatMap(value -> Arrays.stream(value.split(",")))
        .anyMatch(each -> each.strip().equalsIgnoreCase(token));
  }

  private static WebError invalid(int status, String message) {
    return new WebError(status, "bad_request", message);
  }
}
