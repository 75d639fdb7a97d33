package dev.millrace.broker.schema;

import dev.millrace.broker.rpc.Futures;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.registry.api.RegistryException;
import dev.millrace.registry.api.Subject;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaText;
import dev.millrace.schema.SchemaText.Reference;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The registry at {@code schemas.url}, which is only ever read. */
final class ExternalRegistry implements SchemaDirectory {
  private static final int MAX_IMPORTS = 1000;

  private final RegistryHttpClient http;

  ExternalRegistry(RegistryHttpClient http) {
    this.http = http;
  }

  @Override
  public boolean isInUse() {
    return true;
  }

  @Override
  public Future<List<Integer>> findIds(List<Integer> ids) {
    List<Integer> known = new ArrayList<>();
    return Futures.forEach(
            ids, id -> schemaOf(id).onSuccess(found -> found.ifPresent(unused -> known.add(id))))
        .map(known);
  }

  @Override
  public Future<Optional<SchemaSource>> sourceOf(int id) {
    return schemaOf(id)
        .compose(
            found -> {
              Set<SchemaSource.Import> imports = new LinkedHashSet<>();
              return addImports(found, new HashSet<>(), imports)
                  .map(
                      unused ->
                          found.map(
                              schema ->
                                  new SchemaSource(
                                      schema.type(), schema.text(), List.copyOf(imports))));
            });
  }

  @Override
  public Future<Integer> idOf(String subject, int version) {
    String name = version == Subject.LATEST ? "latest" : String.valueOf(version);
    return http.get(ExternalRegistry::idIn, "", "subjects", subject, "versions", name)
        .map(
            found ->
                found.orElseThrow(
                    () ->
                        new RegistryException(
                            RegistryException.VERSION_NOT_FOUND,
                            "Version %s of subject '%s' not found".formatted(name, subject))));
  }

  @Override
  public Future<List<Integer>> versionsOf(String subject) {
    return http.get(
            numbers ->
                numbers.items().stream()
                    .map(it -> (int) it.wholeNumber(1, Integer.MAX_VALUE))
                    .sorted()
                    .toList(),
            "",
            "subjects",
            subject,
            "versions")
        .map(found -> found.orElse(List.of()));
  }

  @Override
  public Future<Boolean> hasVersionWith(String subject, int id) {
    return http.get(
            names -> names.items().stream().map(JsonValue::string).anyMatch(subject::equals),
            "",
            "schemas",
            "ids",
            String.valueOf(id),
            "subjects")
        .map(found -> found.orElse(false));
  }

  private Future<Optional<SchemaText>> schemaOf(int id) {
    return http.get(ExternalRegistry::schemaIn, "", "schemas", "ids", String.valueOf(id));
  }

  /** One that is missing, or past a bound, is left out, and the schema's parser then names it. */
  private Future<Void> addImports(
      Optional<SchemaText> schema, Set<Reference> seen, Set<SchemaSource.Import> imports) {
    return Futures.forEach(
        schema.map(SchemaText::references).orElse(List.of()),
        reference -> {
          long length = imports.stream().mapToLong(each -> each.text().length()).sum();
          if (seen.size() >= MAX_IMPORTS
              || length > SchemaSource.MAX_LENGTH
              || !seen.add(reference)) {
            return Future.succeededFuture();
          }
          return http.get(
                  ExternalRegistry::schemaIn,
                  "?deleted=true",
                  "subjects",
                  reference.subject(),
                  "versions",
                  String.valueOf(reference.version()))
              .compose(
                  found ->
                      addImports(found, seen, imports)
                          .onSuccess(
                              unused ->
                                  found.ifPresent(
                                      it ->
                                          imports.add(
                                              new SchemaSource.Import(
                                                  reference.name(), it.text())))));
        });
  }

  private static SchemaText schemaIn(JsonValue answer) {
    return SchemaJson.read(answer.fields());
  }

  private static int idIn(JsonValue answer) {
    JsonFields fields = answer.fields();
    return (int) fields.require("id").wholeNumber(1, Integer.MAX_VALUE);
  }
}
