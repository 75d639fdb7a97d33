package dev.millrace.pipe.sql;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.pipe.define.Definition;
import dev.millrace.pipe.run.Item;
import dev.millrace.pipe.run.Job;
import dev.millrace.pipe.run.Lane;
import dev.millrace.pipe.run.Position;
import dev.millrace.pipe.run.Rejected;
import dev.millrace.pipe.run.Sink;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows and the position in one database transaction. The database's position is the one that
 * counts; the group's follows it, for the lag to show.
 */
public final class TableSink implements Sink {
  /** Cardinality, data, integrity, a trigger's refusal, a view's check, and a row over a limit. */
  private static final List<String> STATES_OF_BAD_DATA =
      List.of("21", "22", "23", "P0001", "44", "45", "54");

  /** NOT NULL and CHECK. */
  private static final List<String> STATES_OF_UNFIT_ROWS = List.of("23502", "23514");

  private final Job job;
  private final Definition.ToTable target;
  private final Link link;

  public TableSink(Job job, Definition.ToTable target) {
    this.job = job;
    this.target = target;
    link = new Link(job, target.table());
  }

  @Override
  public void open(Lane lane) throws SQLException, IOException {
    Database database = link.get();
    keyAmong(database.dialect.columnsOf(database.table()));
    lane.open();
    database.dialect.evict(lane.tag());
    long offset = new OffsetTable(database, job.group(), lane).read();
    lane.moveTo(Position.at(offset));
    if (offset != lane.stored().position().offset()) {
      lane.advance(lane.position());
    }
  }

  @Override
  public int batch() {
    return target.batch();
  }

  @Override
  public boolean ownsPosition() {
    return true;
  }

  @Override
  public void write(Lane lane, List<Item> items, Position next)
      throws SQLException, IOException, Rejected {
    SQLException refusal = transact(lane, items, next, false);
    // ON CONFLICT judges the row that it would insert, even where there is one to update.
    if (refusal != null
        && target.upsert()
        && STATES_OF_UNFIT_ROWS.contains(String.valueOf(refusal.getSQLState()))) {
      refusal = transact(lane, items, next, true);
    }
    if (refusal != null) {
      throw new Rejected(String.valueOf(refusal.getMessage()));
    }
    lane.advance(next);
  }

  /** Null if it is committed, or else why the database refuses these records. */
  private @Nullable SQLException transact(
      Lane lane, List<Item> items, Position next, boolean updatesFirst)
      throws SQLException, IOException, Rejected {
    Database database = link.get();
    database.dialect.begin(lane.tag());
    new OffsetTable(database, job.group(), lane).move(lane.position().offset(), next.offset());
    try {
      if (!items.isEmpty()) {
        apply(database, items, updatesFirst);
      }
      database.commit();
      return null;
    } catch (Rejected rejected) {
      database.connection.rollback();
      throw rejected;
    } catch (SQLException failure) {
      // A batch's own message only wraps the cause in the whole statement.
      SQLException cause = requireNonNullElse(failure.getNextException(), failure);
      if (STATES_OF_BAD_DATA.stream().noneMatch(String.valueOf(cause.getSQLState())::startsWith)
          && !database.dialect.isAboutValue(cause)) {
        throw cause;
      }
      database.connection.rollback();
      return cause;
    }
  }

  @Override
  public void disconnect() {
    link.cut();
  }

  /** Looks at the columns each time, so that one just added gets its field. */
  private void apply(Database database, List<Item> items, boolean updatesFirst)
      throws SQLException, Rejected {
    List<Column> columns = database.dialect.columnsOf(database.table());
    List<Column> key = keyAmong(columns);
    var rows = new Rows(columns, key, target.upsert());
    List<Rows.Change> changes = new ArrayList<>(items.size());
    for (Item item : items) {
      changes.add(rows.changeOf(item.message()));
    }
    new Statements(database, key, target.upsert(), updatesFirst).run(changes);
  }

  private List<Column> keyAmong(List<Column> columns) throws SQLException {
    String table = target.table().table();
    List<Column> key = new ArrayList<>();
    for (String name : target.key()) {
      key.add(Column.named(name, columns, table));
    }
    if (key.isEmpty() && target.upsert()) {
      columns.stream().filter(Column::isPrimary).forEach(key::add);
      if (key.isEmpty()) {
        throw new SQLException(
            "Table " + table + " has no primary key to upsert by; name columns in to.key");
      }
    }
    return key;
  }
}
