package dev.millrace.testing;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Debian's PostgreSQL, in a temporary folder and on a free loopback port. Tests that use it are
 * tagged {@code heavy}.
 */
public final class Postgres implements AutoCloseable {
  public static final String USER = "postgres";
  public static final String PASSWORD = "test-password";
  public static final String DATABASE = "postgres";

  private static final Path VERSIONS = Path.of("/usr/lib/postgresql");
  private static final boolean ROOT = System.getProperty("user.name").equals("root");

  private final Path programs = findPrograms();
  private final int port = Ports.freeBlock(1);
  private final Path folder;
  private final String walLevel;
  private final Thread onExit = new Thread(this::kill);
  private Process server;

  public static Postgres start() {
    return new Postgres("replica");
  }

  /** With the log that change capture reads. */
  public static Postgres startWithLogicalWal() {
    return new Postgres("logical");
  }

  private Postgres(String walLevel) {
    this.walLevel = walLevel;
    try {
      // Not the test's own folder, which the postgres user may not be allowed to enter.
      folder = Files.createTempDirectory("millrace-postgres");
      Files.writeString(folder.resolve("password"), PASSWORD);
      if (ROOT) {
        var users = folder.getFileSystem().getUserPrincipalLookupService();
        Files.setOwner(folder, users.lookupPrincipalByName(USER));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    run(
        "initdb",
        "--pgdata=data",
        "--username=" + USER,
        "--pwfile=password",
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--no-locale",
        "--no-sync");
    Runtime.getRuntime().addShutdownHook(onExit);
    startAgain();
  }

  public int port() {
    return port;
  }

  /** The JDBC address, without the user and the password. */
  public String url() {
    return "jdbc:postgresql://127.0.0.1:" + port + "/" + DATABASE;
  }

  public Connection connect() throws SQLException {
    return DriverManager.getConnection(url(), USER, PASSWORD);
  }

  /** Runs one statement, or several with semicolons between them. */
  public void execute(String sql) {
    try (var connection = connect();
        var statement = connection.createStatement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      throw new IllegalStateException(sql, e);
    }
  }

  /** A query's rows, each cell as text or null. */
  public List<List<String>> query(String sql) {
    try (var connection = connect();
        var statement = connection.createStatement();
        var result = statement.executeQuery(sql)) {
      var rows = new ArrayList<List<String>>();
      while (result.next()) {
        var row = new ArrayList<String>();
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
          row.add(result.getString(column));
        }
        rows.add(row);
      }
      return rows;
    } catch (SQLException e) {
      throw new IllegalStateException(sql, e);
    }
  }

  /** Ends the server as a crash would: connections break, and the next start replays its log. */
  public synchronized void kill() {
    if (server != null && server.isAlive()) {
      run("pg_ctl", "stop", "--pgdata=data", "--mode=immediate", "--no-wait");
      server.onExit().join();
    }
  }

  /** Starts on the same folder and port, and returns once queries are answered. */
  public synchronized void startAgain() {
    server =
        launch(
            "postgres",
            "-D",
            "data",
            "--port=" + port,
            "--listen_addresses=127.0.0.1",
            "--unix_socket_directories=",
            "--wal_level=" + walLevel,
            "--shared_buffers=16MB",
            "--fsync=off");
    await()
        .atMost(Duration.ofSeconds(60))
        .failFast(() -> failUnless(server.isAlive(), "postgres"))
        .ignoreExceptionsInstanceOf(SQLException.class)
        .untilAsserted(() -> connect().close());
  }

  @Override
  public void close() {
    kill();
    Runtime.getRuntime().removeShutdownHook(onExit);
    try (var files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void run(String program, String... arguments) {
    failUnless(launch(program, arguments).onExit().join().exitValue() == 0, program);
  }

  private Process launch(String program, String... arguments) {
    var command = new ArrayList<String>();
    if (ROOT) {
      // PostgreSQL refuses to run as root.
      command.addAll(List.of("setpriv", "--reuid=" + USER, "--regid=" + USER, "--init-groups"));
    }
    command.add(programs.resolve(program).toString());
    command.addAll(List.of(arguments));
    try {
      return new ProcessBuilder(command)
          .directory(folder.toFile())
          .redirectErrorStream(true)
          .redirectOutput(ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile()))
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void failUnless(boolean fine, String program) {
    if (!fine) {
      try {
        throw new AssertionError(program + " failed:\n" + Files.readString(folder.resolve("log")));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static Path findPrograms() {
    String missing = "No PostgreSQL server in " + VERSIONS + ". Run: apt-get install postgresql";
    try (var versions = Files.list(VERSIONS)) {
      return versions
          .map(version -> version.resolve("bin"))
          .filter(bin -> Files.isExecutable(bin.resolve("initdb")))
          .max(Comparator.naturalOrder())
          .orElseThrow(() -> new IllegalStateException(missing));
    } catch (IOException e) {
      throw new IllegalStateException(missing, e);
    }
  }
}
