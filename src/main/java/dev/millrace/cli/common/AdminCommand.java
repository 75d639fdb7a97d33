package dev.millrace.cli.common;

import dev.millrace.client.ClientOptions;
import java.time.Duration;
import java.util.Objects;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** The base of commands that use an admin client and have {@code --json}. */
public abstract class AdminCommand implements Runnable {
  @Spec private @Nullable CommandSpec command;
  @Mixin protected OutputOptions output = new OutputOptions();
  @Mixin private ServerOptions server = new ServerOptions();

  @Override
  public final void run() {
    rejectParentOptions();
    validate();
    Admin admin = server.admin();
    try {
      run(admin);
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  /** Throws a usage error for invalid arguments, before any broker is contacted. */
  protected void validate() {}

  protected abstract void run(Admin admin);

  /** For the calls that are not Kafka's. */
  protected ClientOptions clientOptions() {
    return server.options();
  }

  /** Throws a usage error if the option was given with a count below 1. */
  protected static void requirePositive(String option, @Nullable Number count) {
    if (count != null && count.longValue() < 1) {
      throw CommandException.usage(option + " must be 1 or more, not " + count);
    }
  }

  /**
   * Options before the subcommand are rejected: ignoring the one in {@code cluster --server other
   * remove 3} would remove another cluster's node.
   */
  private void rejectParentOptions() {
    CommandSpec spec = Objects.requireNonNull(command);
    var misplaced = spec.parent().commandLine().getParseResult().matchedOptions();
    if (!misplaced.isEmpty()) {
      throw CommandException.usage(
          "Put " + misplaced.get(0).longestName() + " after '" + spec.name() + "'");
    }
  }
}
