package dev.millrace;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  /** From the bottom up. A package may use only those on the lines above its own. */
  private static final List<List<String>> LAYERS =
      List.of(
          List.of("client", "model"),
          List.of("config", "record", "bus", "disk"),
          List.of("log", "tls", "json"),
          List.of("metadata", "audit", "schema"),
          List.of("security"),
          List.of("net"),
          List.of("partition", "cluster"),
          List.of("coordinator"),
          List.of("group"),
          List.of("transaction", "registry"),
          List.of("broker"),
          List.of("filter"),
          List.of("stream"),
          List.of("pipe"),
          List.of("kafka", "web"),
          List.of("node"),
          List.of("embedded"),
          List.of("cli"));

  private static final Path SOURCES = Path.of("src/main/java/dev/millrace");
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(location -> !location.contains("test-classes"))
          .importPackages("dev.millrace");

  @Test
  void importsPointDown() {
    for (int layer = 0; layer < LAYERS.size(); layer++) {
      for (String name : LAYERS.get(layer)) {
        String[] forbidden =
            LAYERS.stream()
                .skip(layer)
                .flatMap(List::stream)
                .filter(other -> !other.equals(name))
                .map(ArchitectureTest::all)
                .toArray(String[]::new);
        noClasses()
            .that()
            .resideInAPackage(all(name))
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage(forbidden)
            .check(CLASSES);
      }
    }
  }

  @Test
  void everyPackageHasItsLayer() throws IOException {
    try (Stream<Path> folders = Files.list(SOURCES)) {
      assertThat(folders.map(folder -> folder.getFileName().toString()))
          .containsExactlyInAnyOrderElementsOf(LAYERS.stream().flatMap(List::stream).toList());
    }
  }

  @Test
  void theJavaClientNeedsNoOptionalDependency() {
    noClasses()
        .that()
        .resideInAPackage(all("client"))
        .should()
        .dependOnClassesThat()
        .resideOutsideOfPackages(
            all("client"),
            "java..",
            "javax..",
            "io.vertx.core..",
            "org.apache.kafka..",
            "org.slf4j",
            "org.jspecify..")
        .check(CLASSES);
  }

  @Test
  void kafkasClassesStayAtTheEdge() {
    noClasses()
        .that()
        .resideOutsideOfPackages(all("client.internal"), all("cli"), all("kafka"), all("record"))
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.kafka..")
        .check(CLASSES);
  }

  @Test
  void vertxInternalsStayBehindOneClassForEachKindOfSocket() {
    noClasses()
        .that()
        .haveNameNotMatching(
            "dev\\.millrace\\.(kafka\\.net\\.RawSocket|web\\.socket\\.WebSocketTransport|web\\.net\\.WebChannels|cluster\\.peer\\.NettyLoops|cluster\\.eventbus\\.EventBusTls|node\\.BoundedEpollTransport)(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.vertx..internal..", "io.vertx..impl..")
        .check(CLASSES);
  }

  @Test
  void everyPackageSaysWhatItIsFor() throws IOException {
    try (Stream<Path> files = Files.walk(SOURCES)) {
      assertThat(files.filter(Files::isRegularFile).map(Path::getParent).distinct())
          .allSatisfy(folder -> assertThat(folder.resolve("package-info.java")).exists());
    }
  }

  @Test
  void noTwoPackagesImportEachOther() {
    slices()
        .matching("dev.millrace.(**)")
        .should()
        .beFreeOfCycles()
        // The client's public interfaces create their implementations.
        .ignoreDependency(
            resideInAPackage("dev.millrace.client"), resideInAPackage(all("client.internal")))
        .check(CLASSES);
  }

  @Test
  void noPackageHasMoreThan25Classes() throws IOException {
    assertThat(classFiles().stream().collect(groupingBy(Path::getParent, counting())))
        .allSatisfy((folder, count) -> assertThat(count).as("%s", folder).isLessThanOrEqualTo(25));
  }

  @Test
  void aClassNameRepeatsOnlyWhereThePackageMakesItObvious() throws IOException {
    var counts = classFiles().stream().collect(groupingBy(ArchitectureTest::className, counting()));
    counts.values().removeIf(count -> count == 1);

    assertThat(counts).containsOnlyKeys("Header", "Subscription");
  }

  @Test
  void theArchitecturePageNamesOnlyClassesThatExist() throws IOException {
    Set<String> known = new HashSet<>(Set.of("ArchitectureTest", "WireMessagesTest"));
    CLASSES.forEach(type -> known.add(type.getSimpleName()));

    assertThat(
            Pattern.compile("(?<=`)[A-Z][a-z]\\w+(?=`)|\\b([A-Z][a-z]+){2,}\\b")
                .matcher(Files.readString(Path.of("docs/architecture.md")))
                .results()
                .map(MatchResult::group)
                .filter(
                    name ->
                        !Set.of("CompilerDirectivesFile", "HotSpot", "WebSocket").contains(name)))
        .isNotEmpty()
        .allMatch(known::contains);
  }

  private static List<Path> classFiles() throws IOException {
    try (Stream<Path> files = Files.walk(SOURCES)) {
      return files
          .filter(file -> Files.isRegularFile(file) && !file.endsWith("package-info.java"))
          .toList();
    }
  }

  private static String className(Path file) {
    return file.getFileName().toString().replace(".java", "");
  }

  private static String all(String name) {
    return "dev.millrace." + name + "..";
  }
}
