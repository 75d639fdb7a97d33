package dev.millrace.web;

import dev.millrace.model.Workers;
import dev.millrace.web.rest.HttpCall;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** A file from the jar, loaded on its first request. */
final class StaticFile {
  /** Allows nothing from other origins, nothing inline, and no way to turn a string into markup. */
  private static final String CONTENT_SECURITY_POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
          + " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'; trusted-types 'none'";

  /** Reads a file by name. May block. */
  interface Loader {
    byte[] read(String name) throws IOException;
  }

  private record Content(Buffer bytes, String etag) {}

  private final String name;
  private final String type;
  private final Loader loader;
  private final Workers workers;
  private @Nullable Future<Content> content;

  StaticFile(String name, String type, Loader loader, Workers workers) {
    this.name = name;
    this.type = type;
    this.loader = loader;
    this.workers = workers;
  }

  Future<Void> serve(HttpCall call) {
    if (content == null) {
      content = workers.run(this::load);
    }
    return content.onSuccess(file -> send(call, file)).mapEmpty();
  }

  private void send(HttpCall call, Content file) {
    HttpServerResponse response =
        call.response()
            .putHeader(HttpHeaders.CONTENT_TYPE, type + "; charset=utf-8")
            .putHeader(HttpHeaders.CACHE_CONTROL, "no-cache")
            .putHeader(HttpHeaders.ETAG, file.etag())
            .putHeader("Content-Security-Policy", CONTENT_SECURITY_POLICY);
    if (file.etag().equals(call.request().getHeader(HttpHeaders.IF_NONE_MATCH))) {
      response.setStatusCode(304).end();
    } else {
      response.end(file.bytes());
    }
  }

  private Content load() throws IOException {
    byte[] bytes = loader.read(name);
    var checksum = new CRC32C();
    checksum.update(bytes);
    return new Content(Buffer.buffer(bytes), '"' + Long.toHexString(checksum.getValue()) + '"');
  }

  static byte[] fromJar(String name) throws IOException {
    try (InputStream file = StaticFile.class.getResourceAsStream(name)) {
      if (file == null) {
        throw new FileNotFoundException("The jar lacks " + name);
      }
      return file.readAllBytes();
    }
  }
}
