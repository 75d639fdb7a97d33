package dev.millrace.broker.schema;

import dev.millrace.registry.api.Subject;
import dev.millrace.schema.SchemaSource;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;

/**
 * The registry that records' ids belong to. While it cannot be asked, each call fails with a
 * retriable error, and never answers that there is no such schema.
 */
public interface SchemaDirectory {
  /** If not, no record is taken to have a schema. */
  boolean isInUse();

  /** Those of the ids that a schema has. */
  Future<List<Integer>> findIds(List<Integer> ids);

  Future<Optional<SchemaSource>> sourceOf(int id);

  /** Of a live version, which may be {@link Subject#LATEST}. Fails if there is none. */
  Future<Integer> idOf(String subject, int version);

  /** The numbers of the subject's live versions, in ascending order. */
  Future<List<Integer>> versionsOf(String subject);

  /** Whether a live version of the subject has the schema. */
  Future<Boolean> hasVersionWith(String subject, int id);
}
