package dev.millrace.cli;

import java.lang.reflect.Method;

/** Sends this JVM the commands that {@code jcmd} would. */
final class DiagnosticCommands {
  private DiagnosticCommands() {}

  /**
   * The public API is the MBean server, which takes too long to load. The jar's manifest opens this
   * internal package.
   */
  static String execute(String command) throws ReflectiveOperationException {
    Class.forName(
        "com.sun.management.internal.PlatformMBeanProviderImpl"); // Loads the native code.
    Class<?> commands = Class.forName("com.sun.management.internal.DiagnosticCommandImpl");
    Method instance = commands.getDeclaredMethod("getDiagnosticCommandMBean");
    Method execute = commands.getDeclaredMethod("executeDiagnosticCommand", String.class);
    instance.setAccessible(true);
    execute.setAccessible(true);
    return String.valueOf(execute.invoke(instance.invoke(null), command));
  }
}
