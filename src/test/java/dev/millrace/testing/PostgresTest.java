package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("heavy")
class PostgresTest {
  @Test
  void aKilledServerIsGoneAndComesBackWithItsRows() {
    try (var postgres = Postgres.start()) {
      postgres.execute("create table t (name text); insert into t values ('kept')");
      postgres.kill();
      assertThatThrownBy(postgres::connect).isInstanceOf(SQLException.class);
      postgres.startAgain();
      assertThat(postgres.query("select name from t")).containsExactly(List.of("kept"));
    }
  }
}
