package dev.millrace.cli.access;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.PasswordFile;
import dev.millrace.cli.common.Table;
import dev.millrace.cli.common.Terminal;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.security.Scram;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialAlteration;
import org.apache.kafka.clients.admin.UserScramCredentialDeletion;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    description = "Add, change, remove and list the users who have a password.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      UserCommand.ListUsers.class,
      UserCommand.Add.class,
      UserCommand.ChangePassword.class,
      UserCommand.Remove.class
    },
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace user add ann --user admin",
      "  millrace user password ann --new-password-file ann.txt --user admin",
      "  millrace user remove ann --user admin"
    })
public final class UserCommand {
  /** One user in the JSON output. */
  public record UserRow(String name, List<String> mechanisms) {}

  @Command(
      name = "list",
      description = "List users.",
      footerHeading = "%nExamples:%n",
      footer = "  millrace user list --user admin")
  static final class ListUsers extends AdminCommand {
    @Override
    protected void run(Admin admin) {
      List<UserRow> rows = new ArrayList<>();
      var table = new Table("USER", "MECHANISMS");
      users(admin)
          .forEach(
              (name, mechanisms) -> {
                List<String> names =
                    mechanisms.stream().map(ScramMechanism::mechanismName).toList();
                rows.add(new UserRow(name, names));
                table.row(name, String.join(", ", names));
              });
      output.result(rows, table);
    }
  }

  @Command(
      name = "add",
      description = "Add a user, who may do nothing until an ACL allows it.",
      footerHeading = "%nExamples:%n",
      footer = "  millrace user add ann --user admin")
  static final class Add extends SetPassword {
    @Override
    protected void run(Admin admin) {
      if (users(admin).containsKey(name)) {
        throw new CommandException(
            "User " + name + " exists; 'millrace user password' gives them a new password");
      }
      store(admin, "Added " + name + ". Give them rights with 'millrace acl allow'.");
    }
  }

  @Command(
      name = "password",
      description = "Give a user a new password.",
      footerHeading = "%nExamples:%n",
      footer = "  millrace user password ann --new-password-file ann.txt --user admin")
  static final class ChangePassword extends SetPassword {
    @Override
    protected void run(Admin admin) {
      requireUser(admin, name);
      store(admin, "Changed the password of " + name + ".");
    }
  }

  @Command(
      name = "remove",
      description = "Remove a user, and end their connections and tokens.",
      footerHeading = "%nExamples:%n",
      footer = "  millrace user remove ann --user admin")
  static final class Remove extends AdminCommand {
    @Parameters(paramLabel = "NAME")
    private String name = "";

    @Override
    protected void run(Admin admin) {
      List<UserScramCredentialAlteration> changes = new ArrayList<>();
      requireUser(admin, name)
          .forEach(each -> changes.add(new UserScramCredentialDeletion(name, each)));
      ClientErrors.join(admin.alterUserScramCredentials(changes).all());
      output.done(
          Map.of("name", name), "Removed " + name + ", and the ACLs that allowed them anything.");
    }
  }

  abstract static class SetPassword extends AdminCommand {
    private static final String VARIABLE = "MILLRACE_NEW_PASSWORD";

    @Parameters(paramLabel = "NAME")
    String name = "";

    @Option(
        names = "--new-password-file",
        paramLabel = "FILE",
        description =
            "A file whose first line is the new password. Default: " + VARIABLE + ", or a prompt.")
    private @Nullable Path file;

    /** Only salted hashes leave this process. */
    void store(Admin admin, String message) {
      String password = password();
      if (password.length() < Scram.MIN_PASSWORD_LENGTH) {
        throw new CommandException(
            "A password needs at least " + Scram.MIN_PASSWORD_LENGTH + " characters");
      }
      List<UserScramCredentialAlteration> changes = new ArrayList<>();
      for (var mechanism : List.of(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512)) {
        changes.add(
            new UserScramCredentialUpsertion(
                name, new ScramCredentialInfo(mechanism, Scram.MIN_ITERATIONS), password));
      }
      ClientErrors.join(admin.alterUserScramCredentials(changes).all());
      output.done(Map.of("name", name), message);
    }

    private String password() {
      Terminal terminal = output.terminal();
      String given = file != null ? PasswordFile.read(file) : terminal.variable(VARIABLE);
      if (given != null) {
        return given;
      }
      String typed = terminal.readPassword("New password for " + name + ": ");
      if (typed == null) {
        throw CommandException.usage(
            "Give the new password in " + VARIABLE + " or --new-password-file");
      }
      if (!typed.equals(terminal.readPassword("Once more: "))) {
        throw new CommandException("The two passwords differ");
      }
      return typed;
    }
  }

  private static List<ScramMechanism> requireUser(Admin admin, String name) {
    List<ScramMechanism> mechanisms = users(admin).get(name);
    if (mechanisms == null) {
      throw new CommandException("There is no stored user named " + name);
    }
    return mechanisms;
  }

  private static Map<String, List<ScramMechanism>> users(Admin admin) {
    Map<String, List<ScramMechanism>> users = new TreeMap<>();
    ClientErrors.join(admin.describeUserScramCredentials().all())
        .forEach(
            (name, user) ->
                users.put(
                    name,
                    user.credentialInfos().stream().map(ScramCredentialInfo::mechanism).toList()));
    return users;
  }
}
