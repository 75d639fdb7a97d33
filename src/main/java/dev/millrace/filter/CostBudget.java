package dev.millrace.filter;

import com.google.re2j.Pattern;
import dev.cel.common.values.CelByteString;
import dev.cel.runtime.CelFunctionBinding;
import dev.cel.runtime.CelStandardFunctions;
import dev.cel.runtime.CelStandardFunctions.StandardFunction;
import dev.cel.runtime.standard.AddOperator.AddOverload;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * The cost budget of one evaluation. CEL's functions that can cost more than one pass over a record
 * are replaced by ones that charge it first. A unit is about one step of a regular expression.
 */
final class CostBudget {
  private static final long MAX_COST = 32_000_000;
  private static final int COST_PER_ITEM_BUILT = 8;
  private static final int COMPARISONS_PER_UNIT = 16;

  private static final ThreadLocal<CostBudget> CURRENT = ThreadLocal.withInitial(CostBudget::new);

  private Map<String, Pattern> patterns = Map.of();
  private long remaining;

  static void begin(Map<String, Pattern> patterns) {
    CostBudget budget = CURRENT.get();
    budget.patterns = patterns;
    budget.remaining = MAX_COST;
  }

  static CelStandardFunctions unmeteredFunctions() {
    Set<Object> metered =
        Set.of(
            StandardFunction.MATCHES,
            StandardFunction.CONTAINS,
            AddOverload.ADD_STRING,
            AddOverload.ADD_BYTES,
            AddOverload.ADD_LIST);
    return CelStandardFunctions.newBuilder()
        .filterFunctions(
            (function, overload) -> !metered.contains(function) && !metered.contains(overload))
        .build();
  }

  static List<CelFunctionBinding> meteredFunctions() {
    return List.of(
        CelFunctionBinding.from("matches", String.class, String.class, CostBudget::matches),
        CelFunctionBinding.from("matches_string", String.class, String.class, CostBudget::matches),
        CelFunctionBinding.from(
            "contains_string", String.class, String.class, CostBudget::contains),
        CelFunctionBinding.from("add_string", String.class, String.class, CostBudget::addStrings),
        CelFunctionBinding.from(
            "add_bytes", CelByteString.class, CelByteString.class, CostBudget::addBytes),
        CelFunctionBinding.from("add_list", List.class, List.class, CostBudget::addLists));
  }

  private static boolean matches(String text, String source) {
    Pattern pattern = Objects.requireNonNull(CURRENT.get().patterns.get(source));
    charge((long) text.length() * pattern.programSize());
    return pattern.matcher(text).find();
  }

  private static boolean contains(String text, String part) {
    charge((long) text.length() * part.length() / COMPARISONS_PER_UNIT);
    return text.contains(part);
  }

  private static String addStrings(String first, String second) {
    chargeForConcat(first.length(), second.length());
    return first + second;
  }

  private static CelByteString addBytes(CelByteString first, CelByteString second) {
    chargeForConcat(first.size(), second.size());
    return first.concat(second);
  }

  private static List<Object> addLists(List<?> first, List<?> second) {
    chargeForConcat(first.size(), second.size());
    List<Object> both = new ArrayList<>(first);
    both.addAll(second);
    return both;
  }

  private static void chargeForConcat(long firstSize, long secondSize) {
    charge((firstSize + secondSize) * COST_PER_ITEM_BUILT);
  }

  private static void charge(long cost) {
    CostBudget budget = CURRENT.get();
    budget.remaining -= cost;
    if (budget.remaining < 0) {
      throw new IllegalStateException("The filter costs too much on this record");
    }
  }
}
