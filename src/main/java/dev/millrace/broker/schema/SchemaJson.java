package dev.millrace.broker.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.schema.SchemaQueries.VersionedSchema;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.registry.api.RegistryException;
import dev.millrace.registry.api.Subject;
import dev.millrace.schema.SchemaText;
import dev.millrace.schema.SchemaText.Reference;
import dev.millrace.schema.SchemaType;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A schema in the JSON of Confluent's API. */
public final class SchemaJson {
  private SchemaJson() {}

  /** Other fields are ignored, since a registry's answer is valid as a request. */
  public static SchemaText read(JsonFields fields) {
    JsonValue text =
        fields
            .find("schema")
            .orElseThrow(
                () ->
                    new RegistryException(
                        RegistryException.INVALID_SCHEMA, "The field \"schema\" is missing"));
    return new SchemaText(
        fields.find("schemaType").map(type -> typeOf(type.string())).orElse(SchemaType.AVRO),
        text.string(),
        fields.find("references").map(JsonValue::items).orElse(List.of()).stream()
            .map(SchemaJson::readReference)
            .toList(),
        objectIn(fields, "metadata"),
        objectIn(fields, "ruleSet"));
  }

  /** Adds the fields to an open object. As in Confluent's answers, Avro goes without saying. */
  public static JsonWriter write(JsonWriter json, SchemaText schema) {
    if (schema.type() != SchemaType.AVRO) {
      json.field("schemaType", schema.type().name());
    }
    if (!schema.references().isEmpty()) {
      json.objects(
          "references",
          schema.references(),
          it ->
              json.field("name", it.name())
                  .field("subject", it.subject())
                  .field("version", it.version()));
    }
    writeObject(json, "metadata", schema.metadata());
    writeObject(json, "ruleSet", schema.ruleSet());
    return json.field("schema", schema.text());
  }

  public static void writeVersion(JsonWriter json, VersionedSchema found) {
    json.beginObject()
        .field("subject", found.subject())
        .field("version", found.version().number())
        .field("id", found.version().id());
    if (found.version().isDeleted()) {
      json.field("deleted", true);
    }
    write(json, found.schema()).endObject();
  }

  private static SchemaType typeOf(String name) {
    try {
      return name.isEmpty() ? SchemaType.AVRO : SchemaType.valueOf(name);
    } catch (IllegalArgumentException unknown) {
      throw new RegistryException(
          RegistryException.INVALID_SCHEMA,
          "schemaType must be one of " + Arrays.toString(SchemaType.values()));
    }
  }

  private static Reference readReference(JsonValue reference) {
    JsonFields fields = reference.fields();
    return new Reference(
        fields.require("name").string(),
        fields.require("subject").string(),
        (int) fields.require("version").wholeNumber(Subject.LATEST, Integer.MAX_VALUE));
  }

  private static @Nullable String objectIn(JsonFields fields, String name) {
    return fields
        .find(name)
        .filter(value -> !value.fields().all().isEmpty())
        .map(value -> new String(value.compact(true), UTF_8))
        .orElse(null);
  }

  private static void writeObject(JsonWriter json, String name, @Nullable String object) {
    if (object != null) {
      json.name(name).literal(object);
    }
  }
}
