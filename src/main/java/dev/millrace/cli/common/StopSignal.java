package dev.millrace.cli.common;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/**
 * Turns SIGTERM, SIGINT and SIGHUP into a request that the main thread acts on.
 *
 * <p>A shutdown hook would not do. It makes the exit code 143, and it runs alongside the hooks of
 * libraries that a node still needs while it starts or stops.
 */
public final class StopSignal {
  private static final CountDownLatch RECEIVED = new CountDownLatch(1);

  private StopSignal() {}

  /** Uses reflection, because javac warns of every direct use of the JDK's only signal API. */
  public static void listen() {
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
      MethodHandle countDown =
          MethodHandles.lookup().bind(RECEIVED, "countDown", MethodType.methodType(void.class));
      Object handler =
          MethodHandleProxies.asInterfaceInstance(
              handlerType, MethodHandles.dropArguments(countDown, 0, signal));
      Method handle = signal.getMethod("handle", signal, handlerType);
      for (String name : List.of("TERM", "INT", "HUP")) {
        try {
          handle.invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
        } catch (InvocationTargetException unavailable) {
          // Windows has no SIGHUP, and -Xrs keeps all three from Java. The others still count.
        }
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Millrace needs the jdk.unsupported module, for signals", e);
    }
  }

  /** Requests a stop, as a signal would. */
  public static void raise() {
    RECEIVED.countDown();
  }

  public static boolean received() {
    return RECEIVED.getCount() == 0;
  }

  public static void await() throws InterruptedException {
    RECEIVED.await();
  }
}
