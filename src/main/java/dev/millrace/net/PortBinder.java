package dev.millrace.net;

import dev.millrace.config.HostPort;
import dev.millrace.model.StartupException;
import io.vertx.core.Future;
import java.util.function.BiFunction;

/** Binds a front end's server. A failure names the setting to change. */
public final class PortBinder {
  private PortBinder() {}

  /**
   * Calls {@code listen} with the port and the host.
   *
   * @param group for port 0: the servers that give the same number, above 0, share one free port
   * @param portKey the setting that chose the port
   */
  public static <S> Future<S> bind(
      HostPort address, int group, String portKey, BiFunction<Integer, String, Future<S>> listen) {
    return listen
        .apply(address.port() == 0 ? -group : address.port(), address.host())
        .recover(
            cause -> {
              String reason = String.valueOf(cause.getMessage());
              String advice =
                  reason.contains("already in use")
                      ? "the port is in use; stop what holds it, or change " + portKey
                      : reason + "; check host and " + portKey;
              return Future.failedFuture(
                  new StartupException("Cannot listen on " + address + ": " + advice, cause));
            });
  }
}
