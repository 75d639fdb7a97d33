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
 * The budget of one evaluation. CEL's functions that can cost more than one pass over a record are
 * replaced by ones that pay first. A unit is about one step of a regular expression.
 */
final class Meter {
  private static final long BUDGET = 32_000_000;
  private static final int COST_PER_ITEM_BUILT = 8;
  private static final int COMPARISONS_PER_UNIT = 16;

  private static final ThreadLocal<Meter> OF_THREAD = ThreadLocal.withInitial(Meter::new);

  private Map<String, Pattern> patterns = Map.of();
  private long left;

  static void begin(Map<String, Pattern> patterns) {
    Meter meter = OF_THREAD.get();
    meter.patterns = patterns;
    meter.left = BUDGET;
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
        CelFunctionBinding.from("matches", String.class, String.class, Meter::matches),
        CelFunctionBinding.from("matches_string", String.class, String.class, Meter::matches),
        CelFunctionBinding.from("contains_string", String.class, String.class, Meter::contains),
        CelFunctionBinding.from("add_string", String.class, String.class, Meter::addStrings),
        CelFunctionBinding.from(
            "add_bytes", CelByteString.class, CelByteString.class, Meter::addBytes),
        CelFunctionBinding.from("add_list", List.class, List.class, Meter::addLists));
  }

  private static boolean matches(String text, String source) {
    Pattern pattern = Objects.requireNonNull(OF_THREAD.get().patterns.get(source));
    pay((long) text.length() * pattern.programSize());
    return pattern.matcher(text).find();
  }

  private static boolean contains(String text, String part) {
    pay((long) text.length() * part.length() / COMPARISONS_PER_UNIT);
    return text.contains(part);
  }

  private static String addStrings(String first, String second) {
    payToBuild(first.length(), second.length());
    return first + second;
  }

  private static CelByteString addBytes(CelByteString first, CelByteString second) {
    payToBuild(first.size(), second.size());
    return first.concat(second);
  }

  private static List<Object> addLists(List<?> first, List<?> second) {
    payToBuild(first.size(), second.size());
    List<Object> both = new ArrayList<>(first);
    both.addAll(second);
    return both;
  }

  private static void payToBuild(long firstSize, long secondSize) {
    pay((firstSize + secondSize) * COST_PER_ITEM_BUILT);
  }

  private static void pay(long cost) {
    Meter meter = OF_THREAD.get();
    meter.left -= cost;
    if (meter.left < 0) {
      throw new IllegalStateException("The filter costs too much on this record");
    }
  }
}
