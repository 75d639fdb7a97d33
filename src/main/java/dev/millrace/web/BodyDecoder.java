package dev.millrace.web;

import dev.millrace.bus.Loop;
import dev.millrace.json.JsonValue;
import dev.millrace.record.GzipStream;
import dev.millrace.web.common.WebError;
import dev.millrace.web.net.WebChannel;
import dev.millrace.web.rest.ErrorResponses;
import dev.millrace.web.rest.HttpCall;
import dev.millrace.web.rest.JsonResponses;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Queue;

/**
 * Undoes the Content-Encoding of one loop's request bodies, on a worker. It takes one body at a
 * time, so that each is counted against the memory budget before the next one grows.
 */
final class BodyDecoder {
  private static final List<String> GZIP_NAMES = List.of("gzip", "x-gzip");

  private record Compressed(RoutingContext context, int maxBytes) {}

  private final Loop loop;

  /** At most one for each connection, which reads no further request before this one's response. */
  private final Queue<Compressed> waiting = new ArrayDeque<>();

  BodyDecoder(Loop loop) {
    this.loop = loop;
  }

  /** Runs before the body is read. */
  static void requireKnownEncoding(RoutingContext context) {
    String encoding = encodingOf(context.request());
    if (encoding.isEmpty() || GZIP_NAMES.contains(encoding)) {
      context.next();
      return;
    }
    String message =
        "The Content-Encoding %s is not supported; send the body as it is, or in gzip"
            .formatted(JsonValue.quote(encoding));
    context.response().putHeader(HttpHeaders.ACCEPT_ENCODING, "gzip");
    JsonResponses.sendError(context.response(), new WebError(415, "bad_request", message));
  }

  /** Replaces a compressed body with its contents, which may have {@code maxBytes}. */
  void decode(RoutingContext context, int maxBytes) {
    if (context.body().isEmpty() || encodingOf(context.request()).isEmpty()) {
      context.next();
      return;
    }
    waiting.add(new Compressed(context, maxBytes));
    if (waiting.size() == 1) {
      decodeNext();
    }
  }

  private void decodeNext() {
    // Those whose clients have gone are no longer counted against the budget.
    waiting.removeIf(each -> each.context().response().closed());
    Compressed next = waiting.peek();
    if (next == null) {
      return;
    }
    RoutingContext context = next.context();
    Buffer compressed = context.body().buffer();
    loop.computeWorkers()
        .run(() -> gunzip(compressed, next.maxBytes()))
        .onComplete(
            (body, failure) -> {
              waiting.remove();
              decodeNext();
              if (failure != null) {
                ErrorResponses.send(context.request(), WebError.of(failure));
              } else if (WebChannel.addRequestBytes(
                  context.request().connection(), body.length())) {
                HttpCall.setDecodedBody(context, body);
                context.next();
              }
            });
  }

  private static Buffer gunzip(Buffer compressed, int maxBytes) {
    try (var in = new GzipStream(compressed.getBytes())) {
      byte[] plain = in.readNBytes(maxBytes);
      if (in.read() >= 0) {
        throw WebError.tooLarge(
            "A request's body can have at most " + maxBytes + " bytes, also once decompressed");
      }
      return Buffer.buffer(plain);
    } catch (IOException e) {
      String cause = e.getMessage() == null ? "It is cut short" : e.getMessage();
      throw WebError.badRequest("The body is not the gzip that Content-Encoding says: " + cause);
    }
  }

  /** The header's list of codings, without those that change nothing. */
  private static String encodingOf(HttpServerRequest request) {
    List<String> codings =
        request.headers().getAll(HttpHeaders.CONTENT_ENCODING).stream()
            .flatMap(value -> Arrays.stream(value.split(",")))
            .map(coding -> coding.strip().toLowerCase(Locale.ROOT))
            .filter(coding -> !coding.isEmpty() && !coding.equals("identity"))
            .toList();
    return String.join(", ", codings);
  }
}
