package dev.millrace.cli.access;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.CommandException;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.metadata.access.Acl;
import java.util.Collection;
import java.util.List;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.ResourcePatternFilter;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    description = "Say who may do what. Whatever is not allowed is denied.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      AclCommand.ListAcls.class,
      AclCommand.Allow.class,
      AclCommand.Deny.class,
      AclCommand.Remove.class
    },
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace acl allow ann read --topic orders --group billing --user admin",
      "  millrace acl allow shop write,create --topic shop. --prefix --user admin",
      "  millrace acl allow Group:support read --topic orders --user admin",
      "  millrace acl remove ann --topic orders --user admin"
    })
public final class AclCommand {
  @Command(
      name = "list",
      description = "List ACLs.",
      footerHeading = "%nExamples:%n",
      footer = "  millrace acl list ann --user admin")
  static final class ListAcls extends AdminCommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "USER",
        description = "Only those that name this user, or Group:NAME.")
    private @Nullable String user;

    @Override
    protected void run(Admin admin) {
      var entries =
          new AccessControlEntryFilter(
              user == null ? null : Acl.principalOf(user),
              null,
              AclOperation.ANY,
              AclPermissionType.ANY);
      AclRow.show(
          output,
          ClientErrors.join(
              admin
                  .describeAcls(new AclBindingFilter(ResourcePatternFilter.ANY, entries))
                  .values()));
    }
  }

  @Command(
      name = "allow",
      description = "Allow operations, and list the ACLs that do so.",
      footerHeading = "%nExamples:%n",
      footer = "  millrace acl allow ann read --topic orders --group billing --user admin")
  static final class Allow extends Add {
    Allow() {
      super(AclPermissionType.ALLOW);
    }
  }

  @Command(
      name = "deny",
      description = "Deny operations, whatever other ACLs allow.",
      footerHeading = "%nExamples:%n",
      footer = "  millrace acl deny ann all --topic payroll --user admin")
  static final class Deny extends Add {
    Deny() {
      super(AclPermissionType.DENY);
    }
  }

  @Command(
      name = "remove",
      description = "Remove a user's ACLs, or those for some operations or names, and list them.",
      footerHeading = "%nExamples:%n",
      footer = "  millrace acl remove ann --topic orders --user admin")
  static final class Remove extends AdminCommand {
    @Mixin private AclOptions options = new AclOptions();

    @Override
    protected void validate() {
      var unused = options.toRemove();
    }

    @Override
    protected void run(Admin admin) {
      Collection<AclBinding> removed =
          ClientErrors.join(admin.deleteAcls(options.toRemove()).all());
      if (removed.isEmpty()) {
        throw new CommandException("No ACL fits; 'millrace acl list' shows them");
      }
      AclRow.show(output, removed);
    }
  }

  abstract static class Add extends AdminCommand {
    @Mixin private AclOptions options = new AclOptions();
    private final AclPermissionType permission;

    Add(AclPermissionType permission) {
      this.permission = permission;
    }

    @Override
    protected void validate() {
      var unused = options.toAdd(permission);
    }

    @Override
    protected void run(Admin admin) {
      List<AclBinding> bindings = options.toAdd(permission);
      ClientErrors.join(admin.createAcls(bindings).all());
      AclRow.show(output, bindings);
    }
  }
}
