package dev.millrace.cli.access;

import dev.millrace.cli.common.Output;
import dev.millrace.cli.common.ServerOptions;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import picocli.CommandLine.Mixin;

/** A command that is a few calls of Kafka's admin client. */
abstract class AdminCommand implements Callable<Integer> {
  @Mixin Output output = new Output();
  @Mixin private ServerOptions server = new ServerOptions();

  abstract void run(Admin admin) throws ExecutionException, InterruptedException;

  @Override
  public final Integer call() throws ExecutionException, InterruptedException {
    try (Admin admin = server.admin()) {
      run(admin);
    }
    return 0;
  }
}
