package dev.millrace.pipe.sql;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What differs between databases, on one connection. Tables come quoted, and columns not. */
interface SqlDialect {
  List<TableColumn> columnsOf(String table) throws SQLException;

  /** Begins a transaction for the partition with this tag. */
  default void begin(String tag) throws SQLException {}

  /** Ends any transaction that an earlier owner of the partition left open, with its locks. */
  default void evict(String tag) throws SQLException {}

  void bind(PreparedStatement statement, int index, TableColumn column, @Nullable String text)
      throws SQLException;

  /**
   * Whether the failure is due to an unparsable bound value, though its SQLSTATE does not say so.
   */
  default boolean isBadValue(SQLException failure) {
    return false;
  }

  /** What stands between an INSERT's columns and its VALUES. */
  default String beforeValues() {
    return "";
  }

  /** What makes an INSERT an upsert, or null if that takes two statements. */
  default @Nullable String onConflict(List<String> quotedKey, List<String> quotedOthers) {
    return null;
  }

  /** What to select from a table called t, for {@link #jsonOf} and {@link #textOf}. */
  String selection(List<String> quotedSelected);

  /** What tells the planner that only so many rows are wanted, if JDBC's own limit does not. */
  default String limit(int rows) {
    return "";
  }

  byte[] jsonOf(ResultSet row, List<TableColumn> columns) throws SQLException;

  /** One of the selected columns, which has this index among them, in a form fit to bind again. */
  @Nullable String textOf(ResultSet row, int index, TableColumn column) throws SQLException;
}
