package dev.millrace.pipe;

import dev.millrace.config.Config;
import dev.millrace.filter.InvalidExpressionException;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.StartupException;
import dev.millrace.pipe.definition.CycleDetector;
import dev.millrace.pipe.definition.ExternalAccessPolicy;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.definition.PipeDefinitionParser;
import dev.millrace.pipe.runtime.RecordTransform;
import dev.millrace.pipe.sql.jdbc.JdbcDrivers;
import dev.millrace.schema.SchemaSet;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Validates a pipe when it is declared. The checks block, and contact no other machine. */
public final class PipeValidator {
  private PipeValidator() {}

  /** The config file's pipes. Throws a {@link StartupException} for the first mistake. */
  public static List<PipeDefinition> validateConfigFile(Config config) {
    List<PipeDefinition> pipes = new ArrayList<>();
    config
        .pipes()
        .forEach(
            (name, fields) -> {
              String source = "";
              try {
                PipeDefinition pipe = PipeDefinitionParser.fromConfigFile(name, fields);
                source = fields.values().iterator().next().source() + ": ";
                validate(pipe, pipes, config);
                pipes.add(pipe);
              } catch (BrokerException e) {
                throw new StartupException(source + e.getMessage(), e);
              }
            });
    return pipes;
  }

  static void validate(PipeDefinition pipe, Collection<PipeDefinition> others, Config config) {
    CycleDetector.requireNoCycle(pipe, others);
    requireOwnTopics(pipe, others);
    ExternalAccessPolicy policy = ExternalAccessPolicy.of(pipe, config);
    try {
      for (PipeDefinition.End end : List.of(pipe.from(), pipe.to())) {
        policy.check(end);
        if (end instanceof PipeDefinition.FromTable from) {
          checkTable(from.table(), policy, config);
        } else if (end instanceof PipeDefinition.FromChanges from) {
          checkTable(from.login(), policy, config);
        } else if (end instanceof PipeDefinition.ToTable to) {
          checkTable(to.table(), policy, config);
        } else if (end instanceof PipeDefinition.ToEndpoint to) {
          policy.readSecret(to.secret());
        } else if (end instanceof PipeDefinition.ToFolder to && Files.isRegularFile(to.folder())) {
          throw new IOException(to.folder() + " is a file, not a folder");
        }
      }
      RecordTransform.of(pipe, unused -> SchemaSet.NONE);
    } catch (IOException | SQLException | InvalidExpressionException e) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "Pipe " + pipe.name() + " cannot work: " + e.getMessage());
    }
  }

  /** A pipe that follows a table deletes every other key from its topic. */
  private static void requireOwnTopics(PipeDefinition pipe, Collection<PipeDefinition> others) {
    for (PipeDefinition other : others) {
      boolean followsTable =
          pipe.from() instanceof PipeDefinition.FromChanges
              || other.from() instanceof PipeDefinition.FromChanges;
      for (String topic : pipe.targetTopics()) {
        if (followsTable
            && !other.name().equals(pipe.name())
            && other.targetTopics().contains(topic)) {
          throw new BrokerException(
              ErrorCode.INVALID_REQUEST,
              "Pipe %s cannot share topic %s with pipe %s: a topic that follows a table holds nothing else"
                  .formatted(pipe.name(), topic, other.name()));
        }
      }
    }
  }

  private static void checkTable(
      PipeDefinition.Table table, ExternalAccessPolicy policy, Config config)
      throws IOException, SQLException {
    policy.readSecret(table.password());
    JdbcDrivers.find(table.url(), config);
  }
}
