package dev.millrace.cli.access;

import dev.millrace.cli.common.Output;
import dev.millrace.cli.common.Table;
import dev.millrace.metadata.access.Acl;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.resource.PatternType;

/** One ACL as it is shown. */
public record Listing(
    String user,
    String permission,
    String operation,
    String resource,
    String name,
    boolean prefix,
    String host) {
  static void show(Output output, Collection<AclBinding> bindings) {
    List<Listing> all =
        bindings.stream()
            .distinct()
            .map(Listing::of)
            .sorted(
                Comparator.comparing(Listing::user)
                    .thenComparing(Listing::resource)
                    .thenComparing(Listing::name)
                    .thenComparing(Listing::operation))
            .toList();
    var table = new Table("USER", "PERMISSION", "OPERATION", "RESOURCE", "NAME", "MATCH", "HOST");
    all.forEach(
        it ->
            table.row(
                it.user,
                it.permission,
                it.operation,
                it.resource,
                it.name,
                it.prefix ? "prefix" : "literal",
                it.host));
    output.result(all, table);
  }

  static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private static Listing of(AclBinding acl) {
    return new Listing(
        acl.entry().principal().replaceFirst("^" + Acl.USER_PREFIX, ""),
        word(acl.entry().permissionType()),
        word(acl.entry().operation()),
        word(acl.pattern().resourceType()),
        acl.pattern().name(),
        acl.pattern().patternType() == PatternType.PREFIXED,
        acl.entry().host());
  }
}
