package dev.millrace.pipe;

import dev.millrace.config.Config;
import dev.millrace.filter.BadFilter;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.model.StartupException;
import dev.millrace.pipe.define.Circles;
import dev.millrace.pipe.define.Definition;
import dev.millrace.pipe.define.Definitions;
import dev.millrace.pipe.define.Reach;
import dev.millrace.pipe.run.Transform;
import dev.millrace.pipe.sql.Drivers;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** The checks that a pipe passes when it is declared. They block, and reach no other machine. */
public final class Declarations {
  private Declarations() {}

  /** The config file's pipes. Throws a {@link StartupException} for the first mistake. */
  public static List<Definition> ofFile(Config config) {
    List<Definition> pipes = new ArrayList<>();
    config
        .pipes()
        .forEach(
            (name, fields) -> {
              String source = "";
              try {
                Definition pipe = Definitions.ofFile(name, fields);
                source = fields.values().iterator().next().source() + ": ";
                check(pipe, pipes, config);
                pipes.add(pipe);
              } catch (Refusal wrong) {
                throw new StartupException(source + wrong.getMessage(), wrong);
              }
            });
    return pipes;
  }

  static void check(Definition pipe, Collection<Definition> others, Config config) {
    Circles.refuse(pipe, others);
    Reach reach = Reach.of(pipe, config);
    try {
      for (Definition.End end : List.of(pipe.from(), pipe.to())) {
        reach.check(end);
        if (end instanceof Definition.FromTable from) {
          checkTable(from.table(), reach, config);
        } else if (end instanceof Definition.ToTable to) {
          checkTable(to.table(), reach, config);
        } else if (end instanceof Definition.ToEndpoint to) {
          reach.read(to.secret());
        } else if (end instanceof Definition.ToFolder to && Files.isRegularFile(to.folder())) {
          throw new IOException(to.folder() + " is a file, not a folder");
        }
      }
      Transform.of(pipe);
    } catch (IOException | SQLException | BadFilter wrong) {
      throw new Refusal(
          ErrorCode.INVALID_REQUEST, "Pipe " + pipe.name() + " cannot work: " + wrong.getMessage());
    }
  }

  private static void checkTable(Definition.Table table, Reach reach, Config config)
      throws IOException, SQLException {
    reach.read(table.password());
    Drivers.find(table.url(), config);
  }
}
