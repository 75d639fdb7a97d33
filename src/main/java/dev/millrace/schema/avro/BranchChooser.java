package dev.millrace.schema.avro;

import dev.millrace.json.JsonValue;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.apache.avro.Schema;

/**
 * Orders a union's branches for each kind of JSON value, so that the narrowest that fits is taken.
 */
final class BranchChooser {
  private static final int UNFIT = Integer.MAX_VALUE;

  private final String names;
  private final List<Integer> forNumbers;
  private final List<Integer> forStrings;
  private final List<Integer> forObjects;
  private final List<Integer> forArrays;
  private final List<Integer> forBooleans;
  private final List<Integer> forNull;

  BranchChooser(Schema union) {
    List<Schema> branches = union.getTypes();
    names = String.join(", ", branches.stream().map(Schema::getName).toList());
    forNumbers = ranked(branches, BranchChooser::rankForNumbers);
    forStrings = ranked(branches, BranchChooser::rankForStrings);
    forObjects = ofTypes(branches, Schema.Type.RECORD, Schema.Type.MAP);
    forArrays = ofTypes(branches, Schema.Type.ARRAY);
    forBooleans = ofTypes(branches, Schema.Type.BOOLEAN);
    forNull = ofTypes(branches, Schema.Type.NULL);
  }

  /** The branches' indexes. Refuses a value for which there is none. */
  List<Integer> candidatesFor(JsonValue value) {
    List<Integer> candidates;
    if (value.isObject() || value.isArray()) {
      candidates = value.isObject() ? forObjects : forArrays;
    } else if (value.isNumber() || value.isString()) {
      candidates = value.isNumber() ? forNumbers : forStrings;
    } else {
      candidates = value.isNull() ? forNull : forBooleans;
    }
    if (candidates.isEmpty()) {
      throw value.refuse("must be one of these types: " + names);
    }
    return candidates;
  }

  /** Those that keep every digit come first. */
  private static int rankForNumbers(Schema branch) {
    boolean isLogical = LogicalTypes.of(branch) != null;
    return switch (branch.getType()) {
      case INT -> isLogical ? 5 : 0;
      case LONG -> isLogical ? 5 : 1;
      case BYTES, FIXED -> isLogical ? 2 : UNFIT;
      case DOUBLE -> 3;
      case FLOAT -> 4;
      default -> UNFIT;
    };
  }

  /** Text is read as base64 or as a number only where it cannot stay text. */
  private static int rankForStrings(Schema branch) {
    boolean isLogical = LogicalTypes.of(branch) != null;
    return switch (branch.getType()) {
      case ENUM -> 0;
      case STRING -> 2;
      case INT, LONG -> isLogical ? 1 : 4;
      case BYTES, FIXED -> isLogical ? 3 : 6;
      case FLOAT, DOUBLE -> 5;
      default -> UNFIT;
    };
  }

  private static List<Integer> ofTypes(List<Schema> branches, Schema.Type... types) {
    List<Schema.Type> order = List.of(types);
    return ranked(
        branches, it -> order.contains(it.getType()) ? order.indexOf(it.getType()) : UNFIT);
  }

  private static List<Integer> ranked(List<Schema> branches, ToIntFunction<Schema> rank) {
    return IntStream.range(0, branches.size())
        .boxed()
        .filter(index -> rank.applyAsInt(branches.get(index)) != UNFIT)
        .sorted(Comparator.comparingInt(index -> rank.applyAsInt(branches.get(index))))
        .toList();
  }
}
