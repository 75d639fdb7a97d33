package dev.millrace.cli;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Gives back the memory that loading and compiling classes has left unused. The JVM would keep it,
 * a fifth of an idle node's, until something filled its heap.
 */
final class StartupMemory {
  /** Lets the clients that waited for the start be answered first, since collecting is a pause. */
  private static final long DELAY_MS = 300;

  private StartupMemory() {}

  static void releaseSoon() {
    CompletableFuture.delayedExecutor(DELAY_MS, TimeUnit.MILLISECONDS, Runnable::run)
        .execute(StartupMemory::release);
  }

  private static void release() {
    System.gc();
    try {
      DiagnosticCommands.execute("System.trim_native_heap");
    } catch (ReflectiveOperationException | RuntimeException | LinkageError unsupported) {
      // Only recent JVMs on Linux have the command.
    }
  }
}
