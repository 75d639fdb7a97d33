package dev.millrace.pipe.sql;

import dev.millrace.pipe.define.Definition;
import dev.millrace.pipe.run.Job;
import java.io.IOException;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A connection that is made when it is needed, and that another thread can cut. */
final class Link {
  private final Job job;
  private final Definition.Table table;
  private final AtomicReference<@Nullable Database> open = new AtomicReference<>();

  Link(Job job, Definition.Table table) {
    this.job = job;
    this.table = table;
  }

  Database get() throws SQLException, IOException {
    Database database = open.get();
    if (database == null) {
      database = Database.connect(job, table);
      open.set(database);
    }
    return database;
  }

  void cut() {
    Database database = open.getAndSet(null);
    if (database != null) {
      database.close();
    }
  }
}
