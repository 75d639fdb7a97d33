package dev.millrace.embedded.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Loads the broker from the fat jar alone. The broker depends on internals of one release of
 * kafka-clients, and the application's class path may have another release first.
 */
public final class BrokerClassLoader extends URLClassLoader {
  private static final String NODE_CLASS = "dev.millrace.embedded.internal.HostedNode";
  private static final String SERVER_LIBRARY = "io.micrometer.prometheusmetrics.PrometheusConfig";

  /**
   * The artifact 'embedded' holds the fat jar as one file, so that no library of it is on the class
   * path.
   */
  private static final String NESTED_JAR = "millrace.jar";

  private static final ClassLoader APPLICATION_LOADER = BrokerClassLoader.class.getClassLoader();

  static {
    registerAsParallelCapable();
  }

  /** One for all brokers, so that classes and native libraries are loaded once. */
  private static final ClassLoader BROKER_LOADER = choose();

  private BrokerClassLoader(URL fatJar) {
    super("millrace-embedded", new URL[] {fatJar}, getPlatformClassLoader());
  }

  /** Creates a node that has not started yet. */
  public static NodeHandle newNode() {
    try {
      // Fail on a missing library before anything starts that would be left running.
      BROKER_LOADER.loadClass(SERVER_LIBRARY);
      return BROKER_LOADER
          .loadClass(NODE_CLASS)
          .asSubclass(NodeHandle.class)
          .getConstructor()
          .newInstance();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(
          "The embedded broker needs dev.millrace:millrace with the classifier 'embedded'", e);
    }
  }

  /** SLF4J is shared, so that the broker logs where the application does. */
  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    return name.startsWith("org.slf4j.") || name.equals(NodeHandle.class.getName())
        ? APPLICATION_LOADER.loadClass(name)
        : super.loadClass(name, resolve);
  }

  /** Without a fat jar, the server's libraries can only be on the application's class path. */
  private static ClassLoader choose() {
    List<String> withLibraries = rootsOf(SERVER_LIBRARY);
    try (InputStream nested = APPLICATION_LOADER.getResourceAsStream(NESTED_JAR)) {
      if (nested != null) {
        return new BrokerClassLoader(unpack(nested));
      }
      for (String root : rootsOf(NODE_CLASS)) {
        if (withLibraries.contains(root)) {
          return new BrokerClassLoader(new URL(root));
        }
      }
      return APPLICATION_LOADER;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Java loads no classes from a jar within a jar. */
  private static URL unpack(InputStream jar) throws IOException {
    Path file = Files.createTempFile("millrace-embedded-", ".jar");
    file.toFile().deleteOnExit();
    try (OutputStream out = Files.newOutputStream(file)) {
      jar.transferTo(out);
    }
    return file.toUri().toURL();
  }

  /** The jars and folders that hold a class. */
  private static List<String> rootsOf(String className) {
    String file = className.replace('.', '/') + ".class";
    return APPLICATION_LOADER
        .resources(file)
        .map(found -> found.toString().replace(file, "").replaceFirst("^jar:(file:[^!]*)!/$", "$1"))
        .toList();
  }
}
