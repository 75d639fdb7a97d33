package dev.millrace.security;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.model.Principal;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AclIndexTest {
  private static final List<Operation> IMPLY_DESCRIBE =
      List.of(Operation.READ, Operation.WRITE, Operation.DELETE, Operation.ALTER);

  @Test
  void agreesWithALinearScanOfTheAcls() {
    var random = new Random(1);
    int granted = 0;
    for (int round = 0; round < 300; round++) {
      List<Acl> acls = Stream.generate(() -> anyAcl(random)).limit(random.nextInt(60)).toList();
      var index = new AclIndex(acls);
      for (int i = 0; i < 20; i++) {
        Principal principal =
            Principal.user(
                pick(random, "ann", "bob"), pick(random, "10.0.0.1", "0:0:0:0:0:0:0:1"), 0);
        Resource topic = Resource.topic(name(random));
        for (Operation operation :
            List.of(Operation.READ, Operation.DESCRIBE, Operation.DESCRIBE_CONFIGS)) {
          boolean may = (index.granted(principal, topic) & operation.bit()) != 0;
          assertThat(may)
              .as("%s to %s on %s by %s", principal, operation, topic, acls)
              .isEqualTo(walk(acls, principal, operation, topic));
          granted += may ? 1 : 0;
        }
      }
    }
    assertThat(granted).isBetween(2000, 16_000);
  }

  private static boolean walk(
      List<Acl> acls, Principal principal, Operation operation, Resource resource) {
    List<Acl> fitting =
        acls.stream()
            .filter(acl -> acl.type() == resource.type() && acl.covers(resource.name()))
            .filter(acl -> List.of("User:*", "User:" + principal.name()).contains(acl.principal()))
            .filter(
                acl ->
                    List.of("*", principal.host())
                        .contains(acl.host().replace("::1", "0:0:0:0:0:0:0:1")))
            .toList();
    Predicate<Acl> names = acl -> acl.operation() == Operation.ALL || acl.operation() == operation;
    Predicate<Acl> implies =
        acl ->
            (operation == Operation.DESCRIBE && IMPLY_DESCRIBE.contains(acl.operation()))
                || (operation == Operation.DESCRIBE_CONFIGS
                    && acl.operation() == Operation.ALTER_CONFIGS);
    return fitting.stream().filter(acl -> !acl.allows()).noneMatch(names)
        && fitting.stream().filter(Acl::allows).anyMatch(names.or(implies));
  }

  private static Acl anyAcl(Random random) {
    return new Acl(
        pick(random, ResourceType.TOPIC, ResourceType.TOPIC, ResourceType.GROUP),
        random.nextInt(8) == 0 ? "*" : name(random),
        random.nextBoolean(),
        pick(random, "User:ann", "User:bob", "User:*"),
        pick(random, "*", "*", "10.0.0.1", "::1"),
        pick(random, Operation.values()),
        random.nextInt(4) > 0);
  }

  private static String name(Random random) {
    return Stream.generate(() -> pick(random, "a", "b"))
        .limit(1 + random.nextInt(4))
        .collect(Collectors.joining());
  }

  @SafeVarargs
  private static <T> T pick(Random random, T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
