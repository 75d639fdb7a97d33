package dev.millrace.schema.jsonschema;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Compares the keywords that limit one value by itself, for a writer of one type. */
final class ValueLimits {
  private static final int MAX_SCALE = 1000;

  /** Higher is stricter: an upper limit is negated. */
  private record Limit(BigDecimal at, boolean isExclusive) {
    static final Comparator<Limit> ORDER =
        Comparator.comparing(Limit::at).thenComparing(Limit::isExclusive);
  }

  private final JsonNode reader;
  private final Constraints writer;
  private final List<String> problems = new ArrayList<>();

  private ValueLimits(JsonNode reader, Constraints writer) {
    this.reader = reader;
    this.writer = writer;
  }

  /** Each completes a sentence about the reader's field. */
  static List<String> problems(JsonNode reader, Constraints writer) {
    var limits = new ValueLimits(reader, writer);
    limits.compareValues();
    switch (writer.type()) {
      case "number", "integer" -> {
        limits.compareRange("minimum", "exclusiveMinimum", 1);
        limits.compareRange("maximum", "exclusiveMaximum", -1);
        limits.compareMultiple();
      }
      case "string" -> limits.compareSizes("Length", "pattern");
      case "array" -> limits.compareSizes("Items", "uniqueItems");
      case "object" -> limits.compareSizes("Properties", "");
      default -> {}
    }
    return limits.problems;
  }

  private void compareValues() {
    List<JsonNode> allowed = Constraints.listedIn(reader.path("const"), reader.path("enum"));
    List<JsonNode> written = writer.values();
    if (allowed != null && written == null) {
      problems.add("lists its values, and the writer's does not");
    } else if (allowed != null && written != null && !allowed.containsAll(written)) {
      problems.add(
          "lacks the writer's values "
              + written.stream().filter(it -> !allowed.contains(it)).limit(10).toList());
    }
  }

  private void compareSizes(String noun, String other) {
    compareRange("min" + noun, "", 1);
    compareRange("max" + noun, "", -1);
    JsonNode asked = reader.path(other);
    if ((asked.isTextual() || asked.booleanValue()) && !asked.equals(writer.get(other))) {
      problems.add("has another " + other + " than the writer's");
    }
  }

  private void compareRange(String inclusive, String exclusive, int sign) {
    Limit asked = limitOf(reader::path, inclusive, exclusive, sign);
    Limit given = limitOf(writer::get, inclusive, exclusive, sign);
    if (given == null && exclusive.isEmpty() && sign > 0) {
      given = new Limit(BigDecimal.ZERO, false);
    }
    if (asked != null && (given == null || Limit.ORDER.compare(given, asked) < 0)) {
      problems.add("has a stricter " + inclusive + " than the writer's");
    }
  }

  private void compareMultiple() {
    BigDecimal asked = reader.path("multipleOf").decimalValue();
    BigDecimal given = writer.get("multipleOf").decimalValue();
    if (given.signum() == 0 && writer.type().equals("integer")) {
      given = BigDecimal.ONE;
    }
    boolean divides =
        asked.signum() == 0
            || (given.signum() != 0
                && Math.abs((long) given.scale() - asked.scale()) < MAX_SCALE
                && given.remainder(asked).signum() == 0);
    if (!divides) {
      problems.add("has a multipleOf that the writer's values need not meet");
    }
  }

  /** In draft 4, the exclusive keyword is a flag on the other. */
  private static @Nullable Limit limitOf(
      Function<String, JsonNode> schema, String inclusive, String exclusive, int sign) {
    List<Limit> limits = new ArrayList<>();
    for (String keyword : List.of(inclusive, exclusive)) {
      JsonNode number = schema.apply(keyword);
      if (number.isNumber()) {
        BigDecimal at = sign > 0 ? number.decimalValue() : number.decimalValue().negate();
        limits.add(
            new Limit(at, keyword.equals(exclusive) || schema.apply(exclusive).booleanValue()));
      }
    }
    return limits.stream().max(Limit.ORDER).orElse(null);
  }
}
