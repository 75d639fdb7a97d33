package dev.millrace.cli;

import dev.millrace.client.internal.common.DaemonThreads;
import dev.millrace.node.Node;
import io.vertx.core.transport.Transport;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * Prepares the JVM and loads libraries on another core, while the main thread parses the command
 * line and the settings.
 */
final class Preloader {
  private static final CompletableFuture<String> DIRECTIVES = new CompletableFuture<>();

  private static final Thread THREAD = new Thread(Preloader::preload, "millrace-preloader");

  /** Each turns off a part of a library that Millrace does not use, and that is slow to load. */
  private static final Map<String, String> UNUSED_FEATURES =
      Map.of(
          // Vert.x connects only to addresses that are resolved already.
          "vertx.disableDnsResolver", "true",
          "io.netty.jfr.enabled", "false",
          "picocli.disable.closures", "true",
          "picocli.converters.excludes", "java.sql.*,java.time.*");

  private Preloader() {}

  static void skipUnusedFeatures() {
    UNUSED_FEATURES.forEach(System.getProperties()::putIfAbsent);
  }

  /** For a command that runs a node. */
  static void start() {
    THREAD.start();
  }

  /** For a command that talks to one. It writes no files, so nobody waits for it. */
  static void startForClient() {
    DaemonThreads.start(THREAD.getName(), Preloader::preloadClient);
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

  private static void preloadClient() {
    Logging.silenceKafkaClients();
    // Kafka's clients register their versions there.
    var unusedServer = ManagementFactory.getPlatformMBeanServer();
    var unusedApis = ApiKeys.values();
    var unusedErrors = Errors.values();
    var unusedSettings = AdminClientConfig.configNames();
  }

  private static void preload() {
    DIRECTIVES.complete(CompilerDirectives.install());
    Logging.loggers();
    Transport.nativeTransport();
    Node.preload();
  }
}
