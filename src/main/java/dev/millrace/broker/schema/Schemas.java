package dev.millrace.broker.schema;

import dev.millrace.bus.Loop;
import dev.millrace.security.Authorizer;

/** All that one loop has to do with schemas. */
public record Schemas(SchemaResolver resolver, SchemaQueries queries, SchemaAdmin admin, RecordEncoder encoder, SchemaValidator validator) {
  public static Schemas on(Loop loop, RegistryClient registry, SchemaCache cache, Authorizer authorizer) {
    var resolver = new SchemaResolver(loop, registry, cache);
    var rights = new SubjectRights(authorizer);
    var checker = new SchemaChecker(loop, registry, resolver, rights);
    return new Schemas(
        resolver, new SchemaQueries(registry, authorizer, checker), new SchemaAdmin(registry, authorizer, checker), new RecordEncoder(loop, resolver, rights), new SchemaValidator(loop, resolver));
  }
}
