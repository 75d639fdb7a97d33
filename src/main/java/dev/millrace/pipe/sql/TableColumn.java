package dev.millrace.pipe.sql;

import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;

/**
 * A column that the database described.
 *
 * @param kind for an array, the kind of its items
 * @param jdbcType from {@link java.sql.Types}
 */
record TableColumn(
    String name, Kind kind, boolean isArray, int jdbcType, boolean isPrimary, Writable writable) {
  enum Writable {
    ALWAYS,
    /** An identity, which no update may set. */
    WHEN_NEW,
    NEVER
  }

  enum Kind {
    INTEGER,
    DECIMAL,
    BOOLEAN,
    DATE,
    /** Without a zone, and taken to be in UTC. */
    LOCAL_TIME,
    ZONED_TIME,
    JSON,
    BYTES,
    TEXT
  }

  boolean isTime() {
    return kind == Kind.DATE || kind == Kind.LOCAL_TIME || kind == Kind.ZONED_TIME;
  }

  /** The one with exactly this name, or else with this name in another case. */
  static TableColumn named(String name, List<TableColumn> columns, String table)
      throws SQLException {
    return columns.stream()
        .filter(column -> column.name.equalsIgnoreCase(name))
        .max(Comparator.comparing(column -> column.name.equals(name)))
        .orElseThrow(() -> new SQLException("Table " + table + " has no column " + name));
  }
}
