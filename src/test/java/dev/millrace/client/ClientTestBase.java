package dev.millrace.client;

import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;

/** Gives a test class one broker, which creates no topic by itself, and a client of it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ClientTestBase {
  ClientFixture fixture;
  MillraceClient client;

  @BeforeAll
  void start() {
    fixture = new ClientFixture(Map.of("topics.auto-create", "false"));
    client = fixture.client;
  }

  @AfterAll
  void stop() {
    fixture.close();
  }
}
