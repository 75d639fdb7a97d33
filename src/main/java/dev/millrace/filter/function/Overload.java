package dev.millrace.filter.function;

import dev.millrace.filter.value.Type;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One form of an operator or function. A method's receiver counts as its first argument.
 *
 * @param second null if it takes one argument
 */
public record Overload(Type first, @Nullable Type second, Type result, Body body) {
  /**
   * Gives a value or a {@link Failure}. For a rare failure it may instead throw an {@link
   * IllegalArgumentException}, {@link ArithmeticException} or {@link DateTimeException}.
   */
  public interface Body {
    /** With one argument, {@code second} is that one again. */
    Object apply(Object first, Object second, CostBudget budget);
  }

  @SuppressWarnings("unchecked") // The caller of a body checks the types.
  static <A> Overload unary(Type argument, Type result, Function<A, Object> body) {
    return new Overload(argument, null, result, (value, unused, budget) -> body.apply((A) value));
  }

  @SuppressWarnings("unchecked")
  static <A, B> Overload binary(
      Type first, Type second, Type result, BiFunction<A, B, Object> body) {
    return new Overload(first, second, result, (a, b, budget) -> body.apply((A) a, (B) b));
  }

  /** Whether arguments of these types may fit. */
  public boolean mayTake(List<Type> arguments) {
    return arguments.size() == (second == null ? 1 : 2)
        && arguments.get(0).mayBe(first)
        && (second == null || arguments.get(1).mayBe(second));
  }

  public boolean takes(Object firstValue, Object secondValue) {
    return first.has(firstValue) && (second == null || second.has(secondValue));
  }
}
