package dev.millrace.broker.schema;

import dev.millrace.bus.Loop;
import dev.millrace.config.Config;
import dev.millrace.config.RegistryLogin;
import dev.millrace.registry.api.RegistryException;
import dev.millrace.security.Authorizer;
import java.util.Optional;

/** All that one loop has to do with schemas. */
public final class Schemas {
  /** What a node's loops share. */
  public record Shared(SchemaCache cache, Optional<RegistryLogin> external) {
    /** It may read a file. */
    public Shared(Config config) {
      this(new SchemaCache(), RegistryLogin.of(config));
    }
  }

  private final boolean isExternal;
  private final SchemaResolver resolver;
  private final RecordEncoder encoder;
  private final SchemaValidator validator;
  private final SchemaQueries queries;
  private final SchemaAdmin admin;

  public Schemas(Loop loop, RegistryClient registry, Shared shared, Authorizer authorizer) {
    isExternal = shared.external().isPresent();
    SchemaDirectory directory =
        isExternal
            ? new ExternalRegistry(new RegistryHttpClient(loop, shared.external().orElseThrow()))
            : registry;
    var rights = new SubjectRights(authorizer);
    resolver = new SchemaResolver(loop, directory, shared.cache());
    encoder = new RecordEncoder(loop, resolver, rights);
    validator = new SchemaValidator(loop, resolver);
    var checker = new SchemaChecker(loop, registry, resolver, rights);
    queries = new SchemaQueries(registry, authorizer, checker);
    admin = new SchemaAdmin(registry, authorizer, checker);
  }

  public SchemaResolver resolver() {
    return resolver;
  }

  public RecordEncoder encoder() {
    return encoder;
  }

  public SchemaValidator validator() {
    return validator;
  }

  /** Throws if {@code schemas.url} is set. */
  public SchemaQueries queries() {
    requireBuiltIn();
    return queries;
  }

  /** Likewise. */
  public SchemaAdmin admin() {
    requireBuiltIn();
    return admin;
  }

  /** The ids of two registries would clash. */
  private void requireBuiltIn() {
    if (isExternal) {
      throw new RegistryException(
          RegistryException.NOT_PERMITTED,
          "The built-in registry is off: use the one at schemas.url");
    }
  }
}
