package dev.millrace.pipe.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.pipe.sql.TableColumn.Kind;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * PostgreSQL parses every type from text and writes every type as JSON, so conversion is left to
 * it.
 */
record PostgresDialect(Connection connection, int timeoutMs) implements SqlDialect {
  /** Follows each column's type through arrays and domains, which may nest, to a plain one. */
  private static final String COLUMNS =
      """
      WITH RECURSIVE a AS (
        SELECT attrelid, attnum, attname, atttypid, false AS is_array,
               CASE WHEN attgenerated <> '' THEN 'NEVER' WHEN attidentity = 'a' THEN 'WHEN_NEW'
                    ELSE 'ALWAYS' END AS writable
        FROM pg_attribute WHERE attrelid = CAST(? AS regclass) AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT attrelid, attnum, attname, coalesce(nullif(typbasetype, 0), typelem),
               is_array OR typbasetype = 0, writable
        FROM a JOIN pg_type t ON t.oid = atttypid
        WHERE typbasetype <> 0 OR (typcategory = 'A' AND typelem <> 0))
      SELECT attname, typname, is_array, coalesce(attnum = ANY (k.conkey), false), writable
      FROM a JOIN pg_type t ON t.oid = atttypid
      LEFT JOIN pg_constraint k ON k.conrelid = attrelid AND k.contype = 'p'
      WHERE typbasetype = 0 AND (typcategory <> 'A' OR typelem = 0)
      ORDER BY a.attnum""";

  /** For the transaction only, so that they hold behind a connection pooler. */
  private static final String BEGIN =
      """
      SELECT set_config('application_name', ?, true), set_config('TimeZone', 'UTC', true),
             set_config('statement_timeout', ?, true),
             set_config('idle_in_transaction_session_timeout', ?, true)""";

  private static final String EVICT =
      """
      SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE application_name = ? AND pid <> pg_backend_pid()
        AND usename = session_user AND datname = current_database()""";

  /**
   * Syntax error, invalid name and internal error: what types such as tsquery report for bad text.
   */
  private static final Set<String> PARSE_ERROR_STATES = Set.of("42601", "42602", "XX000");

  /** An error's context while a parameter is read, from version 14 on. */
  private static final Pattern READING_PARAMETER = Pattern.compile("portal.* parameter \\$\\d");

  @Override
  public List<TableColumn> columnsOf(String table) throws SQLException {
    List<TableColumn> columns = new ArrayList<>();
    try (PreparedStatement query = connection.prepareStatement(COLUMNS)) {
      query.setObject(1, table, Types.OTHER);
      try (ResultSet rows = query.executeQuery()) {
        while (rows.next()) {
          columns.add(
              new TableColumn(
                  rows.getString(1),
                  kindOf(rows.getString(2)),
                  rows.getBoolean(3),
                  Types.OTHER,
                  rows.getBoolean(4),
                  TableColumn.Writable.valueOf(rows.getString(5))));
        }
      }
    }
    return columns;
  }

  @Override
  public void begin(String tag) throws SQLException {
    run(BEGIN, nameOf(tag), String.valueOf(timeoutMs), String.valueOf(timeoutMs));
  }

  @Override
  public void evict(String tag) throws SQLException {
    run(EVICT, nameOf(tag));
  }

  @Override
  public void bind(
      PreparedStatement statement, int index, TableColumn column, @Nullable String text)
      throws SQLException {
    statement.setObject(index, text, Types.OTHER);
  }

  /** The same states from a statement or a trigger would make a dead letter of every record. */
  @Override
  public boolean isBadValue(SQLException failure) {
    ServerErrorMessage error =
        failure instanceof PSQLException postgresError
            ? postgresError.getServerErrorMessage()
            : null;
    return error != null
        && PARSE_ERROR_STATES.contains(String.valueOf(error.getSQLState()))
        && READING_PARAMETER.matcher(String.valueOf(error.getWhere())).find();
  }

  /** A copy keeps its ids, even where the table would rather make its own. */
  @Override
  public String beforeValues() {
    return " OVERRIDING SYSTEM VALUE";
  }

  @Override
  public String onConflict(List<String> quotedKey, List<String> quotedOthers) {
    String action =
        quotedOthers.isEmpty()
            ? "NOTHING"
            : quotedOthers.stream()
                .map(name -> name + " = EXCLUDED." + name)
                .collect(Collectors.joining(", ", "UPDATE SET ", ""));
    return " ON CONFLICT (" + String.join(", ", quotedKey) + ") DO " + action;
  }

  @Override
  public String selection(List<String> quotedSelected) {
    return quotedSelected.stream()
        .map(name -> "CAST(t." + name + " AS text)")
        .collect(Collectors.joining(", ", "CAST(row_to_json(t.*) AS text), ", ""));
  }

  @Override
  public String limit(int rows) {
    return " LIMIT " + rows;
  }

  @Override
  public byte[] jsonOf(ResultSet row, List<TableColumn> columns) throws SQLException {
    return row.getString(1).getBytes(UTF_8);
  }

  @Override
  public @Nullable String textOf(ResultSet row, int index, TableColumn column) throws SQLException {
    return row.getString(2 + index);
  }

  private void run(String sql, String... parameters) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.length; i++) {
        statement.setString(i + 1, parameters[i]);
      }
      statement.execute();
    }
  }

  private static String nameOf(String tag) {
    return "millrace " + tag;
  }

  private static Kind kindOf(String type) {
    return switch (type) {
      case "int2", "int4", "int8" -> Kind.INTEGER;
      case "date" -> Kind.DATE;
      case "timestamp" -> Kind.LOCAL_TIME;
      case "timestamptz" -> Kind.ZONED_TIME;
      case "json", "jsonb" -> Kind.JSON;
      case "bytea" -> Kind.BYTES;
      default -> Kind.TEXT;
    };
  }
}
