package dev.millrace.cli.common;

import java.time.Duration;
import org.apache.kafka.clients.admin.Admin;
import picocli.CommandLine.Mixin;

/** A command that works through an admin client, and has {@code --json}. */
public abstract class AdminCommand implements Runnable {
  @Mixin protected Output output = new Output();
  @Mixin private ServerOptions server = new ServerOptions();

  @Override
  public final void run() {
    check();
    Admin admin = server.admin();
    try {
      run(admin);
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  /** Refuses a wrong call, before any broker is asked. */
  protected void check() {}

  protected abstract void run(Admin admin);
}
