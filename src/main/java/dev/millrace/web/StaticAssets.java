package dev.millrace.web;

import dev.millrace.model.Workers;
import dev.millrace.web.rest.HttpCall;
import dev.millrace.web.rest.JsonResponses;
import io.vertx.core.Future;
import java.io.FileNotFoundException;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** Serves the static files in the jar, on one loop. Only files that exist are cached. */
final class StaticAssets {
  private static final Pattern CONSOLE_FILE = Pattern.compile("[a-z]+/[a-z-]+\\.(js|css|svg)");
  private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";
  private static final Map<String, String> LIBRARIES =
      Map.of("lib/uplot.js", UPLOT + "uPlot.esm.js", "lib/uplot.css", UPLOT + "uPlot.min.css");
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html",
          "js", "text/javascript",
          "ts", "text/plain",
          "css", "text/css",
          "svg", "image/svg+xml",
          "json", "application/json");

  private final Workers workers;
  private final Map<String, StaticFile> files = new HashMap<>();

  StaticAssets(Workers workers) {
    this.workers = workers;
  }

  Future<Void> serve(HttpCall call, String name) {
    return serveResource(call, "/web/" + name, StaticFile::fromJar);
  }

  /** Serves an ES module and all that it imports, bundled into one file. */
  Future<Void> serveBundle(HttpCall call, String name) {
    return serveResource(
        call, "/web/" + name, entry -> JsModuleBundler.bundle(StaticFile::fromJar, entry));
  }

  Future<Void> serveConsole(HttpCall call) {
    String name = call.context().pathParam("folder") + "/" + call.context().pathParam("file");
    return CONSOLE_FILE.matcher(name).matches()
        ? serveResource(
            call, LIBRARIES.getOrDefault(name, "/web/console/" + name), StaticFile::fromJar)
        : notFound(call);
  }

  private Future<Void> serveResource(HttpCall call, String resource, StaticFile.Loader loader) {
    String type = TYPES.getOrDefault(resource.replaceFirst(".*\\.", ""), "text/plain");
    return files
        .computeIfAbsent(resource, unused -> new StaticFile(resource, type, loader, workers))
        .serve(call)
        .recover(
            failure -> {
              files.remove(resource);
              return failure instanceof FileNotFoundException
                  ? notFound(call)
                  : Future.failedFuture(failure);
            });
  }

  private static Future<Void> notFound(HttpCall call) {
    JsonResponses.sendUnknownRoute(call.context());
    return Future.succeededFuture();
  }
}
