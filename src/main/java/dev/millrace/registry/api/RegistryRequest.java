package dev.millrace.registry.api;

import dev.millrace.bus.Address;
import dev.millrace.bus.Request;
import dev.millrace.bus.Transport;
import dev.millrace.model.WireId;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaText;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A request for the node that leads the schemas' topic. */
public interface RegistryRequest<R> extends Request<R> {
  static Address addressOn(int node) {
    return new Address(node, "schemas");
  }

  /** Kafka clients' writes can wait on these, and must not depend on Hazelcast. */
  @Override
  default Transport transport() {
    return Transport.PEER;
  }

  @WireId(700)
  record GetSubject(String name) implements RegistryRequest<Subject> {}

  /** Those that have versions, by name. */
  @WireId(701)
  record ListSubjects() implements RegistryRequest<List<Subject>> {}

  /** Responds with those of the ids that a schema has. */
  @WireId(702)
  record FindIds(List<Integer> ids) implements RegistryRequest<List<Integer>> {}

  /** Responds with none if no schema has the id. */
  @WireId(703)
  record GetSchema(int id) implements RegistryRequest<List<Registered>> {}

  /** {@code uses} are the versions that have this schema. */
  record Registered(int id, SchemaText schema, SchemaSource source, List<Use> uses) {}

  record Use(String subject, int version, boolean isDeleted) {}

  /** Adds to a schema the text of all that it refers to. */
  @WireId(704)
  record GetSource(SchemaText schema) implements RegistryRequest<SchemaSource> {}

  /** Responds with the ids of the schemas that refer to the version. */
  @WireId(705)
  record FindReferrers(String subject, int version) implements RegistryRequest<List<Integer>> {}

  /**
   * Adds a version, unless the subject has it.
   *
   * @param checked the subject as it was when the schema's compatibility was checked
   * @param id 0 except for an import, and likewise {@code version}
   */
  @WireId(706)
  record Register(Subject checked, SchemaText schema, int id, int version)
      implements RegistryRequest<Outcome> {}

  /** {@code version} is null for all of them. */
  @WireId(707)
  record Delete(String subject, @Nullable Integer version, boolean isPermanent)
      implements RegistryRequest<Outcome> {}

  /**
   * Sets a subject's own settings. An empty value removes one.
   *
   * @param isForced whether a subject that has versions may go into the import mode
   */
  @WireId(708)
  record Configure(String subject, Map<String, String> settings, boolean isForced)
      implements RegistryRequest<Outcome> {}

  /** The versions that a change concerns, or else the code and message of its refusal. */
  record Outcome(List<Subject.Version> versions, int code, @Nullable String message) {
    public List<Subject.Version> orThrow() {
      if (message != null) {
        throw new RegistryException(code, message);
      }
      return versions;
    }
  }
}
