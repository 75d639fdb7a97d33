package dev.millrace.cli.access;

import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.Table;
import dev.millrace.metadata.access.Acl;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.resource.PatternType;

/** One ACL, as a table row and as JSON. */
public record AclRow(
    String user,
    String permission,
    String operation,
    String resource,
    String name,
    boolean prefix,
    String host) {
  static void show(OutputOptions output, Collection<AclBinding> bindings) {
    List<AclRow> all =
        bindings.stream()
            .distinct()
            .map(AclRow::of)
            .sorted(
                Comparator.comparing(AclRow::user)
                    .thenComparing(AclRow::resource)
                    .thenComparing(AclRow::name)
                    .thenComparing(AclRow::operation))
            .toList();
    var table = new Table("USER", "PERMISSION", "OPERATION", "RESOURCE", "NAME", "MATCH", "HOST");
    all.forEach(
        row ->
            table.row(
                row.user,
                row.permission,
                row.operation,
                row.resource,
                row.name,
                row.prefix ? "prefix" : "literal",
                row.host));
    output.result(all, table);
  }

  static String cliName(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private static AclRow of(AclBinding acl) {
    return new AclRow(
        Acl.shortNameOf(acl.entry().principal()),
        cliName(acl.entry().permissionType()),
        cliName(acl.entry().operation()),
        cliName(acl.pattern().resourceType()),
        acl.pattern().name(),
        acl.pattern().patternType() == PatternType.PREFIXED,
        acl.entry().host());
  }
}
