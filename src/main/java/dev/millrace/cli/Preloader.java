package dev.millrace.cli;

import io.vertx.core.transport.Transport;
import java.util.concurrent.CompletableFuture;

/**
 * Prepares the JVM and loads libraries on another core, while the main thread parses the command
 * line and the settings.
 */
final class Preloader {
  private static final CompletableFuture<String> DIRECTIVES = new CompletableFuture<>();

  private static final Thread THREAD = new Thread(Preloader::preload, "millrace-preloader");

  private Preloader() {}

  static void start() {
    THREAD.start();
  }

  /**
   * Waits for the preloading to end. An exit in the middle of it would leave temporary files
   * behind.
   */
  static void join() throws InterruptedException {
    THREAD.join();
  }

  /** Logs whether the compiler directives were installed. Call it after the log level is set. */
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
