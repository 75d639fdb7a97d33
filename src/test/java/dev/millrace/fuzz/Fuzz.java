package dev.millrace.fuzz;

import com.code_intelligence.jazzer.Jazzer;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Runs Jazzer on a target: {@code Fuzz CLASSPATH TARGET FOLDER [FLAG...]}. See {@code .ci/fuzz}.
 *
 * <p>Jazzer takes many seconds to scan a large class path, so the target gets a loader of its own.
 */
public final class Fuzz {
  private static final String HARNESS = "dev.millrace.fuzz.**:dev.millrace.testing.**";

  private static String classPath;
  private static String name;
  private static Path corpus;
  private static Consumer<byte[]> target;

  private Fuzz() {}

  public static void main(String[] args) throws Exception {
    classPath = args[0];
    name = args[1];
    Path folder = Path.of(args[2]);
    corpus = Files.createDirectories(folder.resolve("corpus"));
    List<String> flags = new ArrayList<>();
    flags.add("--target_class=" + Fuzz.class.getName());
    flags.add("--instrumentation_includes=dev.millrace.**");
    flags.add("--instrumentation_excludes=" + HARNESS);
    flags.add("--custom_hook_includes=dev.millrace.**");
    flags.add("--custom_hook_excludes=" + HARNESS);
    flags.add("--reproducer_path=" + folder);
    flags.add("-artifact_prefix=" + folder + "/");
    flags.addAll(List.of("-max_len=4096", "-timeout=60", "-print_final_stats=1"));
    flags.addAll(List.of(args).subList(3, args.length));
    // Given a file, Jazzer runs just that input.
    if (!Files.isRegularFile(Path.of(args[args.length - 1]))) {
      flags.add(corpus.toString());
    }
    Jazzer.main(flags.toArray(String[]::new));
  }

  @SuppressWarnings("unchecked")
  public static void fuzzerInitialize() throws Exception {
    List<URL> entries = new ArrayList<>();
    for (String entry : classPath.split(File.pathSeparator, -1)) {
      entries.add(Path.of(entry).toUri().toURL());
    }
    var loader =
        new URLClassLoader(entries.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    Thread.currentThread().setContextClassLoader(loader);
    target =
        (Consumer<byte[]>)
            loader
                .loadClass("dev.millrace.fuzz.Targets")
                .getMethod("prepare", String.class, Path.class)
                .invoke(null, name, corpus);
  }

  public static void fuzzerTestOneInput(byte[] input) {
    target.accept(input);
  }
}
