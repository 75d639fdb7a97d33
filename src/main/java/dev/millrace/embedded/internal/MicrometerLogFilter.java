package dev.millrace.embedded.internal;

import io.micrometer.common.util.internal.logging.InternalLogger;
import io.micrometer.common.util.internal.logging.InternalLoggerFactory;
import io.micrometer.common.util.internal.logging.JdkLoggerFactory;
import io.micrometer.common.util.internal.logging.Slf4JLoggerFactory;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import org.slf4j.LoggerFactory;
import org.slf4j.helpers.NOPLoggerFactory;

/**
 * Drops Micrometer's warning that Vert.x registers the same gauge for each connection. The gauge is
 * correct, and an embedded broker must leave log levels to the application.
 */
final class MicrometerLogFilter extends InternalLoggerFactory {
  private static final String DUPLICATE_GAUGE_WARNING = "already registered (MeterId{name='vertx.";

  static void install() {
    setDefaultFactory(new MicrometerLogFilter());
  }

  @Override
  protected InternalLogger newInstance(String name) {
    // Micrometer refuses an SLF4J that has no provider, as in an application that does not log.
    InternalLogger log =
        LoggerFactory.getILoggerFactory() instanceof NOPLoggerFactory
            ? ((JdkLoggerFactory) JdkLoggerFactory.INSTANCE).newInstance(name)
            : ((Slf4JLoggerFactory) Slf4JLoggerFactory.INSTANCE).newInstance(name);
    InvocationHandler filter =
        (proxy, method, arguments) ->
            Arrays.toString(arguments).contains(DUPLICATE_GAUGE_WARNING)
                ? null
                : method.invoke(log, arguments);
    return (InternalLogger)
        Proxy.newProxyInstance(
            InternalLogger.class.getClassLoader(), new Class<?>[] {InternalLogger.class}, filter);
  }
}
