package dev.millrace.pipe.sql;

import dev.millrace.pipe.sql.Rows.Change;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes changes in their order. Neighbours of one shape share a batch. */
record Statements(Database database, List<Column> key, boolean upsert) {
  void run(List<Change> changes) throws SQLException {
    for (int from = 0, to; from < changes.size(); from = to) {
      to = endOfBatch(changes, from);
      List<Change> batch = changes.subList(from, to);
      List<Column> columns = batch.get(0).columns();
      if (batch.get(0).deletes()) {
        runBatch("DELETE FROM " + database.table() + whereKey(), batch);
      } else if (!upsert) {
        runBatch(insert(columns), batch);
      } else {
        upsert(columns, batch);
      }
    }
  }

  /** One statement may not upsert a row twice. */
  private int endOfBatch(List<Change> changes, int from) {
    Change first = changes.get(from);
    Set<List<@Nullable String>> keys = new HashSet<>();
    for (int at = from; at < changes.size(); at++) {
      Change change = changes.get(at);
      if (change.deletes() != first.deletes()
          || !change.columns().equals(first.columns())
          || (upsert && !keys.add(change.cells().subList(0, key.size())))) {
        return at;
      }
    }
    return changes.size();
  }

  private void upsert(List<Column> columns, List<Change> batch) throws SQLException {
    List<Column> others = columns.subList(key.size(), columns.size());
    String onConflict = database.dialect.onConflict(database.quote(key), database.quote(others));
    if (onConflict != null) {
      runBatch(insert(columns) + onConflict, batch);
      return;
    }
    // With nothing else to set, the key is set to itself, to learn whether the row is there.
    int firstSet = others.isEmpty() ? 0 : key.size();
    String sets = assignments(columns.subList(firstSet, columns.size()), ", ");
    List<Change> missing = new ArrayList<>();
    try (PreparedStatement update =
        database.connection.prepareStatement(
            "UPDATE " + database.table() + " SET " + sets + whereKey())) {
      for (Change change : batch) {
        bind(update, 1, change, firstSet, columns.size());
        bind(update, 1 + columns.size() - firstSet, change, 0, key.size());
        if (update.executeUpdate() == 0) {
          missing.add(change);
        }
      }
    }
    runBatch(insert(columns), missing);
  }

  private void runBatch(String sql, List<Change> batch) throws SQLException {
    try (PreparedStatement statement = database.connection.prepareStatement(sql)) {
      for (Change change : batch) {
        bind(statement, 1, change, 0, change.columns().size());
        statement.addBatch();
      }
      statement.executeBatch();
    }
  }

  private void bind(PreparedStatement statement, int index, Change change, int from, int to)
      throws SQLException {
    for (int at = from; at < to; at++) {
      database.dialect.bind(
          statement, index + at - from, change.columns().get(at), change.cells().get(at));
    }
  }

  private String insert(List<Column> columns) {
    return "INSERT INTO %s (%s)%s VALUES (%s)"
        .formatted(
            database.table(),
            String.join(", ", database.quote(columns)),
            database.dialect.beforeValues(),
            String.join(", ", Collections.nCopies(columns.size(), "?")));
  }

  private String whereKey() {
    return " WHERE " + assignments(key, " AND ");
  }

  private String assignments(List<Column> columns, String joint) {
    return database.quote(columns).stream()
        .map(name -> name + " = ?")
        .collect(Collectors.joining(joint));
  }
}
