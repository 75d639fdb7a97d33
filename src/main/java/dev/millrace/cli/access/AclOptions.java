package dev.millrace.cli.access;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.cli.common.CommandException;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Operation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourcePatternFilter;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options that select ACLs: the user, the operations and the resources. */
final class AclOptions {
  @Parameters(
      index = "0",
      paramLabel = "USER",
      description =
          "A user or a token's subject, * for all of them, or Group:NAME for a token's group or role.")
  private String user = "";

  @Parameters(
      index = "1",
      arity = "0..1",
      split = ",",
      paramLabel = "OPERATION",
      description =
          "read, write, create, delete, alter, describe, describe-configs, alter-configs, cluster-action, idempotent-write or all.")
  private List<String> operations = new ArrayList<>();

  @Option(names = "--topic", paramLabel = "NAME", description = "A topic, or * for all.")
  private List<String> topics = new ArrayList<>();

  @Option(names = "--group", paramLabel = "NAME", description = "A group, or * for all.")
  private List<String> groups = new ArrayList<>();

  @Option(
      names = "--transactional-id",
      paramLabel = "NAME",
      description = "A transactional id, or * for all.")
  private List<String> transactionalIds = new ArrayList<>();

  @Option(names = "--cluster", description = "The cluster: nodes, metrics, pipes, users and ACLs.")
  private boolean cluster;

  @Option(names = "--prefix", description = "The names stand for all that start so.")
  private boolean prefix;

  @Option(
      names = "--host",
      paramLabel = "ADDRESS",
      description = "Only for clients at this IP address.")
  private @Nullable String host;

  /** Binds each operation to the resources that it applies to. */
  List<AclBinding> toAdd(AclPermissionType permission) {
    if (operations.isEmpty() || resources().isEmpty()) {
      throw CommandException.usage(
          "Give operations, and --topic, --group, --transactional-id or --cluster");
    }
    List<AclBinding> bindings = new ArrayList<>();
    for (ResourcePattern resource : resources()) {
      if (Acl.hasLiteralWildcard(resource.name(), prefix)) {
        throw CommandException.usage(
            "A * works only alone; for names that start alike, leave it out and add --prefix");
      }
      for (Operation operation : parsedOperations()) {
        if (applies(operation, resource)) {
          bindings.add(
              new AclBinding(
                  resource,
                  new AccessControlEntry(
                      Acl.principalOf(user),
                      requireNonNullElse(host, Acl.ANY),
                      AclOperation.fromCode(operation.code()),
                      permission)));
        }
      }
    }
    for (Operation operation : parsedOperations()) {
      if (resources().stream().noneMatch(resource -> applies(operation, resource))) {
        throw CommandException.usage(
            AclRow.cliName(operation) + " means nothing for what is named");
      }
    }
    for (ResourcePattern resource : resources()) {
      if (bindings.stream().noneMatch(binding -> binding.pattern().equals(resource))) {
        throw CommandException.usage(
            "None of the operations means anything for " + resource.name());
      }
    }
    return bindings;
  }

  /** An option that is not given matches anything. */
  List<AclBindingFilter> toRemove() {
    if (prefix && resources().isEmpty()) {
      throw CommandException.usage("--prefix needs --topic, --group or --transactional-id");
    }
    List<ResourcePatternFilter> patterns =
        resources().isEmpty()
            ? List.of(ResourcePatternFilter.ANY)
            : resources().stream().map(ResourcePattern::toFilter).toList();
    List<AclOperation> aclOperations =
        operations.isEmpty()
            ? List.of(AclOperation.ANY)
            : parsedOperations().stream().map(each -> AclOperation.fromCode(each.code())).toList();
    List<AclBindingFilter> filters = new ArrayList<>();
    for (ResourcePatternFilter pattern : patterns) {
      aclOperations.forEach(
          operation ->
              filters.add(
                  new AclBindingFilter(
                      pattern,
                      new AccessControlEntryFilter(
                          Acl.principalOf(user), host, operation, AclPermissionType.ANY))));
    }
    return filters;
  }

  private static boolean applies(Operation operation, ResourcePattern resource) {
    return dev.millrace.metadata.access.ResourceType.withCode(resource.resourceType().code())
        .orElseThrow()
        .has(operation);
  }

  private List<Operation> parsedOperations() {
    return operations.stream()
        .map(
            word ->
                Arrays.stream(Operation.values())
                    .filter(each -> AclRow.cliName(each).equalsIgnoreCase(word))
                    .findAny()
                    .orElseThrow(
                        () -> CommandException.usage("There is no operation '" + word + "'")))
        .toList();
  }

  private List<ResourcePattern> resources() {
    PatternType pattern = prefix ? PatternType.PREFIXED : PatternType.LITERAL;
    List<ResourcePattern> all = new ArrayList<>();
    topics.forEach(name -> all.add(new ResourcePattern(ResourceType.TOPIC, name, pattern)));
    groups.forEach(name -> all.add(new ResourcePattern(ResourceType.GROUP, name, pattern)));
    transactionalIds.forEach(
        name -> all.add(new ResourcePattern(ResourceType.TRANSACTIONAL_ID, name, pattern)));
    if (cluster) {
      all.add(new ResourcePattern(ResourceType.CLUSTER, Acl.CLUSTER_NAME, PatternType.LITERAL));
    }
    return all;
  }
}
