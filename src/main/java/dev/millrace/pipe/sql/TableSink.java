package dev.millrace.pipe.sql;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.runtime.AssignedPartition;
import dev.millrace.pipe.runtime.PipeRecord;
import dev.millrace.pipe.runtime.PipeSink;
import dev.millrace.pipe.runtime.RecordRejectedException;
import dev.millrace.pipe.runtime.SourcePosition;
import dev.millrace.pipe.runtime.TaskContext;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows and the position in one database transaction. The database's position is
 * authoritative; the group's offset follows it, so that the lag shows.
 */
public final class TableSink implements PipeSink {
  /**
   * SQLSTATEs: cardinality, data, integrity, an error raised by a trigger, a view's check, and a
   * row over a limit.
   */
  private static final List<String> DATA_ERROR_STATES =
      List.of("21", "22", "23", "P0001", "44", "45", "54");

  /** NOT NULL and CHECK. */
  private static final List<String> ROW_CONSTRAINT_STATES = List.of("23502", "23514");

  private final TaskContext context;
  private final PipeDefinition.ToTable target;
  private final LazyConnection connection;

  public TableSink(TaskContext context, PipeDefinition.ToTable target) {
    this.context = context;
    this.target = target;
    connection = new LazyConnection(context, target.table());
  }

  @Override
  public void open(AssignedPartition partition) throws SQLException, IOException {
    TableConnection database = connection.get();
    keyColumns(database.dialect.columnsOf(database.table()));
    partition.open();
    database.dialect.evict(partition.tag());
    long offset = new OffsetTable(database, context.group(), partition).read();
    partition.moveTo(SourcePosition.at(offset));
    if (offset != partition.stored().position().offset()) {
      partition.advance(partition.position());
    }
  }

  @Override
  public int maxBatchSize() {
    return target.batch();
  }

  @Override
  public boolean ownsPosition() {
    return true;
  }

  @Override
  public void write(AssignedPartition partition, List<PipeRecord> records, SourcePosition next)
      throws SQLException, IOException, RecordRejectedException {
    SQLException dataError = writeInTransaction(partition, records, next, false);
    // ON CONFLICT checks constraints on the row that it would insert, even where there is one to
    // update.
    if (dataError != null
        && target.upsert()
        && ROW_CONSTRAINT_STATES.contains(String.valueOf(dataError.getSQLState()))) {
      dataError = writeInTransaction(partition, records, next, true);
    }
    if (dataError != null) {
      throw new RecordRejectedException(String.valueOf(dataError.getMessage()));
    }
    partition.advance(next);
  }

  /**
   * Returns null once committed, or else the error for which the database rejects these records.
   */
  private @Nullable SQLException writeInTransaction(
      AssignedPartition partition,
      List<PipeRecord> records,
      SourcePosition next,
      boolean updatesFirst)
      throws SQLException, IOException, RecordRejectedException {
    TableConnection database = connection.get();
    database.dialect.begin(partition.tag());
    new OffsetTable(database, context.group(), partition)
        .move(partition.position().offset(), next.offset());
    try {
      if (!records.isEmpty()) {
        apply(database, records, updatesFirst);
      }
      database.commit();
      return null;
    } catch (RecordRejectedException rejected) {
      database.connection.rollback();
      throw rejected;
    } catch (SQLException failure) {
      // A batch's own message only wraps the cause in the whole statement.
      SQLException cause = requireNonNullElse(failure.getNextException(), failure);
      if (DATA_ERROR_STATES.stream().noneMatch(String.valueOf(cause.getSQLState())::startsWith)
          && !database.dialect.isBadValue(cause)) {
        throw cause;
      }
      database.connection.rollback();
      return cause;
    }
  }

  @Override
  public void disconnect() {
    connection.close();
  }

  /** Reads the columns each time, so that a column just added gets its field. */
  private void apply(TableConnection database, List<PipeRecord> records, boolean updatesFirst)
      throws SQLException, RecordRejectedException {
    List<TableColumn> columns = database.dialect.columnsOf(database.table());
    List<TableColumn> key = keyColumns(columns);
    var rows = new RowMapper(columns, key, target.upsert());
    List<RowMapper.Change> changes = new ArrayList<>(records.size());
    for (PipeRecord record : records) {
      changes.add(rows.changeOf(record.message()));
    }
    new RowWriter(database, key, target.upsert(), updatesFirst).write(changes);
  }

  private List<TableColumn> keyColumns(List<TableColumn> columns) throws SQLException {
    String table = target.table().table();
    List<TableColumn> key = new ArrayList<>();
    for (String name : target.key()) {
      key.add(TableColumn.named(name, columns, table));
    }
    if (key.isEmpty() && target.upsert()) {
      columns.stream().filter(TableColumn::isPrimary).forEach(key::add);
      if (key.isEmpty()) {
        throw new SQLException(
            "Table " + table + " has no primary key to upsert by; name columns in to.key");
      }
    }
    return key;
  }
}
