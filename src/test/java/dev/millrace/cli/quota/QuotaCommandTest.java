package dev.millrace.cli.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Cli;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QuotaCommandTest {
  @AutoClose static TestBroker broker;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).start();
  }

  @Test
  void quotasAreSetListedAndRemoved() {
    quota("set --for-user ann --each-client --write 4294967296").ok();
    quota("set --each-user --write 100").ok();
    var both = quota("set --each-user --read 200 --json").ok().object();

    assertThat(both.getBoolean("eachUser")).isTrue();
    assertThat(both.getLong("writeBytesPerSecond")).isEqualTo(100);
    assertThat(quota("list").ok().lines())
        .satisfiesExactly(
            line -> assertThat(line).startsWith("FOR"),
            line -> assertThat(line).matches("each user +100 +200"),
            line -> assertThat(line).matches("user ann with each client id +4,?294,?967,?296.*"));

    quota("remove --for-user ann --each-client").ok();
    quota("remove --each-user --write").ok();
    assertThat(quota("remove --each-user --write").failure()).contains("no such quota");
    var left = quota("list --json").ok().array();
    assertThat(left).hasSize(1);
    assertThat(left.getJsonObject(0).getLong("writeBytesPerSecond")).isNull();
    assertThat(left.getJsonObject(0).getLong("readBytesPerSecond")).isEqualTo(200);
  }

  @ParameterizedTest
  @CsvSource({
    "set --write 5, Say whom",
    "remove, Say whom",
    "set --each-user, Give --write",
    "set --each-user --read 0, --read must be 1 or more",
    "set --each-user --for-user ann --read 5, does not go with"
  })
  void aWrongCallSaysWhy(String arguments, String reason) {
    assertThat(quota(arguments).wrongCall()).contains(reason);
  }

  private static Cli.Result quota(String arguments) {
    return new Cli(broker.bootstrap()).run(("quota " + arguments).split(" ", -1));
  }
}
