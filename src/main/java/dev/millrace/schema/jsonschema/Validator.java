package dev.millrace.schema.jsonschema;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.networknt.schema.AbsoluteIri;
import com.networknt.schema.ExecutionConfig;
import com.networknt.schema.ExecutionContext;
import com.networknt.schema.OutputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaException;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SchemaRegistryConfig;
import com.networknt.schema.dialect.Dialect;
import com.networknt.schema.dialect.Dialects;
import com.networknt.schema.keyword.AnnotationKeyword;
import com.networknt.schema.path.PathType;
import com.networknt.schema.resource.InputStreamSource;
import com.networknt.schema.resource.SchemaLoader;
import dev.millrace.schema.InvalidSchemaException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Validates JSON by one schema, within a bound on the work. As by the standard, a format is not
 * checked.
 */
final class Validator {
  /** Keywords that are tried for a value, and characters that one pattern reads. */
  private static final int BASE_STEPS = 100_000;

  private static final int STEPS_PER_BYTE = 100;
  private static final int MAX_REASON_LENGTH = 300;

  /** What relative references are resolved against. No such host can exist. */
  private static final SchemaLocation BASE = SchemaLocation.of("https://schema.invalid/schema");

  /** The first is for a schema that names none, as in Confluent's registry. */
  private static final List<Dialect> DIALECTS =
      Stream.of(
              Dialects.getDraft7(),
              Dialects.getDraft4(),
              Dialects.getDraft6(),
              Dialects.getDraft201909(),
              Dialects.getDraft202012())
          // By default, each unknown keyword is logged and remembered for good.
          .map(
              it ->
                  Dialect.builder(it)
                      .unknownKeywordFactory((name, context) -> new AnnotationKeyword(name))
                      .build())
          .toList();

  private static final SchemaRegistryConfig CONFIG =
      SchemaRegistryConfig.builder()
          .locale(Locale.ENGLISH)
          .pathType(PathType.JSON_PATH)
          .formatAssertionsEnabled(false)
          .regularExpressionFactory(
              regex -> {
                Pattern pattern = Pattern.compile(regex);
                return text -> pattern.matcher(new CountedText(text)).find();
              })
          .build();

  /** {@code path} is such as {@code .items[0]}, and empty for the whole value. */
  record Problem(String path, String reason) {}

  private final Schema schema;

  Validator(Documents documents, boolean isNew) {
    JsonNode root = documents.root().json();
    SchemaRegistry registry =
        SchemaRegistry.withDialects(
            DIALECTS,
            builder -> builder.schemaRegistryConfig(CONFIG).schemaLoader(new Imports(documents)));
    try {
      if (isNew) {
        String dialect = root.path("$schema").asText(DIALECTS.get(0).getId());
        Problem problem =
            check(
                registry.getSchema(SchemaLocation.of(registry.getDialect(dialect).getId())),
                root,
                root.toString().length());
        if (problem != null) {
          throw new InvalidSchemaException("$" + problem.path() + " " + problem.reason());
        }
      }
      schema = registry.getSchema(BASE, root);
      schema.initializeValidators();
    } catch (SchemaException | IllegalArgumentException wrong) {
      throw new InvalidSchemaException(String.valueOf(wrong.getMessage()));
    }
  }

  /** Null if it fits. */
  @Nullable Problem check(byte[] json) {
    try {
      return check(schema, Documents.JSON.readTree(json), json.length);
    } catch (IOException
        | SchemaException
        | ArithmeticException
        | IllegalArgumentException
        | InvalidSchemaException unreadable) {
      return new Problem(
          "", "cannot be validated: " + shortened(String.valueOf(unreadable.getMessage())));
    }
  }

  private static @Nullable Problem check(Schema schema, JsonNode json, int bytes) {
    var context = new CountedContext(new StepBudget(bytes));
    try {
      schema.validate(context, json, OutputFormat.DEFAULT);
    } catch (StepBudget.SpentException | StackOverflowError tooCostly) {
      return new Problem("", "takes too much work to validate");
    }
    return context.getErrors().stream()
        .findFirst()
        .map(
            error ->
                new Problem(
                    error.getInstanceLocation().toString().substring(1),
                    "does not fit: " + shortened(error.getMessage())))
        .orElse(null);
  }

  private static String shortened(String reason) {
    return reason.length() > MAX_REASON_LENGTH
        ? reason.substring(0, MAX_REASON_LENGTH) + "..."
        : reason;
  }

  /**
   * Gives a schema's registered references and the library's copies of the meta-schemas, and
   * fetches nothing.
   */
  private static final class Imports extends SchemaLoader {
    private final Documents documents;

    Imports(Documents documents) {
      super(List.of(), List.of());
      this.documents = documents;
    }

    @Override
    public InputStreamSource getSchemaResource(AbsoluteIri location) {
      String name = location.toString();
      InputStreamSource source =
          name.matches("https?://json-schema\\.org/[\\w/-]+#?")
              ? super.getSchemaResource(location)
              : documents
                  .find(name)
                  .<InputStreamSource>map(
                      json -> () -> new ByteArrayInputStream(json.toString().getBytes(UTF_8)))
                  .orElse(null);
      if (source == null) {
        throw new InvalidSchemaException(
            "It refers to %s, which is not among its references; nothing is fetched"
                .formatted(name.replace("https://schema.invalid/", "")));
      }
      return source;
    }
  }

  private static final class StepBudget {
    static final class SpentException extends RuntimeException {
      private static final long serialVersionUID = 1L;
    }

    private long left;

    StepBudget(int bytes) {
      left = BASE_STEPS + (long) STEPS_PER_BYTE * bytes;
    }

    void spend() {
      if (--left < 0) {
        throw new SpentException();
      }
    }
  }

  /** Choices within choices take steps that multiply with each level. */
  private static final class CountedContext extends ExecutionContext {
    private final StepBudget budget;

    CountedContext(StepBudget budget) {
      super(
          ExecutionConfig.builder().locale(Locale.ENGLISH).formatAssertionsEnabled(false).build());
      this.budget = budget;
    }

    @Override
    public void evaluationPathAddLast(String keyword) {
      budget.spend();
      super.evaluationPathAddLast(keyword);
    }
  }

  /** A pattern can backtrack without end. */
  private record CountedText(String text, StepBudget budget) implements CharSequence {
    CountedText(String text) {
      this(text, new StepBudget(text.length()));
    }

    @Override
    public char charAt(int index) {
      budget.spend();
      return text.charAt(index);
    }

    @Override
    public int length() {
      return text.length();
    }

    @Override
    public CharSequence subSequence(int start, int end) {
      return text.substring(start, end);
    }

    @Override
    public String toString() {
      return text;
    }
  }
}
