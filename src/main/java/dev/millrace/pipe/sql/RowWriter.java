package dev.millrace.pipe.sql;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.pipe.sql.RowMapper.Change;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies changes to a table, in order. Adjacent changes with the same columns share a batch.
 *
 * @param updatesFirst whether an upsert that lacks columns is tried as an update, which is slower
 */
record RowWriter(
    TableConnection database, List<TableColumn> key, boolean upsert, boolean updatesFirst) {
  void write(List<Change> changes) throws SQLException {
    for (int from = 0, to; from < changes.size(); from = to) {
      to = endOfBatch(changes, from);
      List<Change> batch = changes.subList(from, to);
      List<TableColumn> columns = batch.get(0).columns();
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

  private void upsert(List<TableColumn> columns, List<Change> batch) throws SQLException {
    List<TableColumn> settable =
        columns.stream()
            .skip(key.size())
            .filter(column -> column.writable() == TableColumn.Writable.ALWAYS)
            .toList();
    String onConflict = database.dialect.onConflict(database.quote(key), database.quote(settable));
    boolean needsUpdate = onConflict == null || (updatesFirst && batch.get(0).lacksColumns());
    runBatch(
        insert(columns) + requireNonNullElse(onConflict, ""),
        needsUpdate ? update(settable, batch) : batch);
  }

  /** Returns the changes that have no row yet. */
  private List<Change> update(List<TableColumn> settable, List<Change> batch) throws SQLException {
    String sql =
        settable.isEmpty()
            ? "SELECT 1 FROM " + database.table()
            : "UPDATE " + database.table() + " SET " + assignments(settable, ", ");
    List<Integer> cells =
        Stream.concat(settable.stream(), key.stream())
            .map(batch.get(0).columns()::indexOf)
            .toList();
    List<Change> missing = new ArrayList<>();
    try (PreparedStatement statement = database.connection.prepareStatement(sql + whereKey())) {
      for (Change change : batch) {
        for (int at = 0; at < cells.size(); at++) {
          bind(statement, at, change, cells.get(at));
        }
        boolean exists =
            statement.execute() ? statement.getResultSet().next() : statement.getUpdateCount() > 0;
        if (!exists) {
          missing.add(change);
        }
      }
    }
    return missing;
  }

  private void runBatch(String sql, List<Change> batch) throws SQLException {
    try (PreparedStatement statement = database.connection.prepareStatement(sql)) {
      for (Change change : batch) {
        for (int at = 0; at < change.cells().size(); at++) {
          bind(statement, at, change, at);
        }
        statement.addBatch();
      }
      statement.executeBatch();
    }
  }

  private void bind(PreparedStatement statement, int parameter, Change change, int cell)
      throws SQLException {
    database.dialect.bind(
        statement, parameter + 1, change.columns().get(cell), change.cells().get(cell));
  }

  private String insert(List<TableColumn> columns) {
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

  private String assignments(List<TableColumn> columns, String separator) {
    return database.quote(columns).stream()
        .map(name -> name + " = ?")
        .collect(Collectors.joining(separator));
  }
}
