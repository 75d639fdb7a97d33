package dev.millrace.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import dev.millrace.filter.Expression.Call;
import dev.millrace.filter.Expression.Constant;
import dev.millrace.filter.Expression.Logical;
import dev.millrace.filter.Expression.Lookup;
import dev.millrace.filter.Expression.Select;
import dev.millrace.filter.value.FieldName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds what an index can use of a condition: things that hold whenever it is true. */
final class TermFinder {
  private static final Comparator<IndexTerm> BEST_FIRST =
      Comparator.comparing(
              (IndexTerm term) -> term.values().stream().anyMatch(IndexField::isKeyword))
          .thenComparingInt(term -> term.field().rank());

  private TermFinder() {}

  /** One for each field, the best first. */
  static List<IndexTerm> terms(Expression condition) {
    return valuesByField(condition).entrySet().stream()
        .map(each -> new IndexTerm(each.getKey(), Collections.unmodifiableSet(each.getValue())))
        .sorted(BEST_FIRST)
        .toList();
  }

  /** What every matching key begins with; empty if nothing is known. */
  static String keyPrefix(Expression condition) {
    if (condition instanceof Logical logical) {
      String left = keyPrefix(logical.left());
      String right = keyPrefix(logical.right());
      if (logical.isOr()) {
        return Strings.commonPrefix(left, right);
      }
      return left.length() >= right.length() ? left : right;
    }
    return condition instanceof Call call
            && call.name().equals("startsWith")
            && IndexField.KEY.equals(fieldOf(call.first(), false))
            && call.second() instanceof Constant constant
            && constant.value() instanceof String prefix
            && UTF_8.newEncoder().canEncode(prefix)
        ? prefix
        : "";
  }

  private static Map<IndexField, Set<String>> valuesByField(Expression condition) {
    if (condition instanceof Logical logical) {
      Map<IndexField, Set<String>> found = valuesByField(logical.left());
      Map<IndexField, Set<String>> right = valuesByField(logical.right());
      if (logical.isOr()) {
        found.keySet().retainAll(right.keySet());
        found.forEach((field, values) -> values.addAll(right.get(field)));
      } else {
        right.forEach((field, values) -> narrow(found, field, values));
      }
      return found;
    }
    Map<IndexField, Set<String>> found = new LinkedHashMap<>();
    // A bare field is no term: an index would hide the records on which it is not a boolean.
    if (condition instanceof Call call
        && (call.name().equals("_==_") || call.name().equals("@in"))) {
      boolean isIn = call.name().equals("@in");
      if (call.second() instanceof Constant constant) {
        add(
            found,
            fieldOf(call.first(), false),
            isIn ? membersOf(constant) : List.of(constant.value()));
      } else if (call.first() instanceof Constant constant) {
        add(found, fieldOf(requireNonNull(call.second()), isIn), List.of(constant.value()));
      }
    }
    return found;
  }

  private static void narrow(
      Map<IndexField, Set<String>> found, IndexField field, Set<String> values) {
    Set<String> earlier = found.putIfAbsent(field, values);
    // A list can meet two conditions with different items, so the first has to do.
    if (earlier != null && !field.isMultiValued()) {
      earlier.retainAll(values);
    }
  }

  private static void add(
      Map<IndexField, Set<String>> found, @Nullable IndexField field, Collection<?> constants) {
    Set<String> values = new LinkedHashSet<>();
    for (Object constant : constants) {
      String value = IndexField.canonical(constant);
      if (value == null) {
        return;
      }
      values.add(value);
    }
    if (field != null) {
      found.put(field, values);
    }
  }

  private static Collection<?> membersOf(Constant container) {
    if (container.value() instanceof Map<?, ?> map) {
      return map.keySet();
    }
    return container.value() instanceof List<?> list ? list : List.of();
  }

  /** Null unless the expression is the key, a header, or a path into the value. */
  private static @Nullable IndexField fieldOf(Expression expression, boolean isMultiValued) {
    List<FieldName> path = new ArrayList<>();
    Expression root = expression;
    for (; root instanceof Select select; root = select.owner()) {
      path.add(0, select.field());
    }
    if (!(root instanceof Lookup lookup)) {
      return null;
    }
    boolean isIndexed =
        switch (lookup.variable()) {
          case KEY -> path.isEmpty() && !isMultiValued;
          case HEADERS -> path.size() == 1;
          case VALUE -> true;
          default -> false;
        };
    return isIndexed ? new IndexField(lookup.variable(), List.copyOf(path), isMultiValued) : null;
  }
}
