package dev.millrace.cli;

import io.vertx.core.transport.Transport;
import java.util.concurrent.CompletableFuture;

/**
 * Gets the JVM and some libraries ready on another core, while the main thread reads the command
 * and the settings.
 */
final class Preloader {
  private static final CompletableFuture<String> DIRECTIVES = new CompletableFuture<>();

  private static final Thread THREAD = new Thread(Preloader::preload, "millrace-head-start");

  private Preloader() {}

  static void start() {
    THREAD.start();
  }

  /** An exit in the middle of it would leave temporary files behind. */
  static void join() throws InterruptedException {
    THREAD.join();
  }

  /** For when the settings have said how much to log. */
  static void logDirectives() {
    var unused =
        DIRECTIVES.thenAccept(
            outcome ->
                Logging.loggers()
                    .getLogger(Preloader.class)
                    .debug("Compiler directives: {}", outcome));
  }

  private static void preload() {
    DIRECTIVES.complete(CompilerDirectives.install());
    Logging.loggers();
    Transport.nativeTransport();
  }
}
