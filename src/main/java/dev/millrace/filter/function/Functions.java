package dev.millrace.filter.function;

import static dev.millrace.filter.function.Overload.binary;
import static dev.millrace.filter.function.Overload.unary;
import static dev.millrace.filter.value.Type.ANY;
import static dev.millrace.filter.value.Type.BOOL;
import static dev.millrace.filter.value.Type.BYTES;
import static dev.millrace.filter.value.Type.DURATION;
import static dev.millrace.filter.value.Type.LIST;
import static dev.millrace.filter.value.Type.MAP;
import static dev.millrace.filter.value.Type.NUMBER;
import static dev.millrace.filter.value.Type.STRING;
import static dev.millrace.filter.value.Type.TIMESTAMP;
import static dev.millrace.filter.value.Type.TYPE;

import com.google.re2j.Pattern;
import dev.cel.common.values.CelByteString;
import dev.millrace.filter.value.ExactNumber;
import dev.millrace.filter.value.Failure;
import dev.millrace.filter.value.Type;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.IntPredicate;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * Finds the overloads of an operator or function. They are made on demand, so that a filter's first
 * use links only the lambdas that it needs.
 */
public final class Functions {
  private static final int COST_PER_ITEM_BUILT = 8;
  private static final int COMPARISONS_PER_UNIT = 16;

  private Functions() {}

  /**
   * For an operator, by its name in CEL's syntax tree, or a function that is called as {@code
   * f(x)}.
   */
  public static List<Overload> global(String name) {
    return switch (name) {
      case "_==_" -> List.of(binary(ANY, ANY, BOOL, (a, b) -> equality(a, b, true)));
      case "_!=_" -> List.of(binary(ANY, ANY, BOOL, (a, b) -> equality(a, b, false)));
      case "_<_" -> ordering(order -> order < 0);
      case "_<=_" -> ordering(order -> order <= 0);
      case "_>_" -> ordering(order -> order > 0);
      case "_>=_" -> ordering(order -> order >= 0);
      case "!_" -> List.of(unary(BOOL, BOOL, (Boolean value) -> !value));
      case "-_" -> List.of(unary(NUMBER, NUMBER, ExactNumber::negated));
      case "_+_" -> additions();
      case "_-_" ->
          Stream.concat(Stream.of(arithmetic(ExactNumber::minus)), TimeFunctions.subtractions())
              .toList();
      case "_*_" -> List.of(arithmetic(ExactNumber::times));
      case "_/_" -> List.of(unlessByZero(ExactNumber::dividedBy));
      case "_%_" -> List.of(unlessByZero(ExactNumber::remainder));
      case "@in" ->
          List.of(
              binary(ANY, LIST, BOOL, (Object item, List<?> list) -> list.contains(item)),
              binary(ANY, MAP, BOOL, (Object key, Map<?, ?> map) -> map.containsKey(key)));
      case "_[_]" ->
          List.of(
              binary(LIST, NUMBER, ANY, Functions::item),
              binary(MAP, ANY, ANY, Functions::entry),
              binary(Type.NULL, ANY, ANY, (owner, index) -> Failure.missing("item in null")));
      case "size" -> sizes();
      case "type" -> List.of(unary(ANY, TYPE, Type::nameOf));
      case "dyn" -> List.of(unary(ANY, ANY, value -> value));
      default -> Conversions.to(name);
    };
  }

  /** For a function that is called as {@code x.f()}. */
  public static List<Overload> method(String name) {
    return switch (name) {
      case "size" -> sizes();
      case "startsWith" ->
          List.of(
              binary(STRING, STRING, BOOL, (String text, String part) -> text.startsWith(part)));
      case "endsWith" -> List.of(binary(STRING, STRING, BOOL, String::endsWith));
      case "contains" -> List.of(new Overload(STRING, STRING, BOOL, Functions::contains));
      default -> TimeFunctions.accessor(name);
    };
  }

  /** {@code matches}, for the pattern that is its second argument. */
  public static Overload matches(Pattern pattern) {
    var required = new RequiredText(pattern.pattern());
    return new Overload(
        STRING,
        STRING,
        BOOL,
        (text, source, budget) -> {
          budget.charge((long) ((String) text).length() * pattern.programSize());
          return required.mayMatch((String) text) && pattern.matcher((String) text).find();
        });
  }

  /** {@code in}, for the list of constants that is its second argument. */
  public static Overload in(List<?> constants) {
    Set<Object> items = new HashSet<>(constants);
    return binary(ANY, LIST, BOOL, (item, list) -> items.contains(item));
  }

  private static Object equality(Object a, Object b, boolean ifEqual) {
    boolean isUnknown =
        a instanceof ExactNumber.Oversized first
            ? first.isIncomparableWith(b)
            : b instanceof ExactNumber.Oversized second && second.isIncomparableWith(a);
    return isUnknown
        ? Failure.of("it compares " + Type.OVERSIZED_NUMBER.description())
        : a.equals(b) == ifEqual;
  }

  private static List<Overload> ordering(IntPredicate holds) {
    BiFunction<Comparable<Object>, Object, Object> natural = (a, b) -> holds.test(a.compareTo(b));
    List<Overload> overloads = new ArrayList<>();
    for (Type type : List.of(NUMBER, STRING, BOOL, TIMESTAMP, DURATION)) {
      overloads.add(binary(type, type, BOOL, natural));
    }
    overloads.add(
        binary(
            BYTES,
            BYTES,
            BOOL,
            (CelByteString a, CelByteString b) ->
                holds.test(CelByteString.unsignedLexicographicalComparator().compare(a, b))));
    return overloads;
  }

  private static Overload arithmetic(BiFunction<ExactNumber, ExactNumber, Object> operation) {
    return binary(NUMBER, NUMBER, NUMBER, operation);
  }

  private static Overload unlessByZero(BinaryOperator<ExactNumber> division) {
    return arithmetic(
        (a, b) -> b.signum() == 0 ? Failure.of("it divides by zero") : division.apply(a, b));
  }

  private static List<Overload> additions() {
    Stream<Overload> plain =
        Stream.of(
            arithmetic(ExactNumber::plus),
            concatenation(STRING, String::length, String::concat),
            concatenation(BYTES, CelByteString::size, CelByteString::concat),
            Functions.<List<Object>>concatenation(
                LIST, List::size, (a, b) -> Stream.concat(a.stream(), b.stream()).toList()));
    return Stream.concat(plain, TimeFunctions.additions()).toList();
  }

  @SuppressWarnings("unchecked") // The caller of a body checks the types.
  private static <T> Overload concatenation(
      Type type, ToIntFunction<T> size, BinaryOperator<T> join) {
    return new Overload(
        type,
        type,
        type,
        (a, b, budget) -> {
          budget.charge(
              ((long) size.applyAsInt((T) a) + size.applyAsInt((T) b)) * COST_PER_ITEM_BUILT);
          return join.apply((T) a, (T) b);
        });
  }

  private static List<Overload> sizes() {
    return List.of(
        unary(
            STRING, NUMBER, (String text) -> ExactNumber.of(text.codePointCount(0, text.length()))),
        unary(LIST, NUMBER, (List<?> list) -> ExactNumber.of(list.size())),
        unary(MAP, NUMBER, (Map<?, ?> map) -> ExactNumber.of(map.size())),
        unary(BYTES, NUMBER, (CelByteString bytes) -> ExactNumber.of(bytes.size())));
  }

  private static Object contains(Object text, Object part, CostBudget budget) {
    budget.charge(
        (long) ((String) text).length() * ((String) part).length() / COMPARISONS_PER_UNIT);
    return ((String) text).contains((String) part);
  }

  private static Object item(List<?> list, ExactNumber index) {
    if (!index.isWhole() || index.signum() < 0) {
      return Failure.of("a list's index is a whole number from 0, not " + index);
    }
    return index.compareTo(ExactNumber.of(list.size())) < 0
        ? list.get(index.truncated().toDecimal().intValue())
        : Failure.missing("item " + index);
  }

  private static Object entry(Map<?, ?> map, Object key) {
    Object value = map.get(key);
    return value != null ? value : Failure.missing("field " + Conversions.shown(key));
  }
}
