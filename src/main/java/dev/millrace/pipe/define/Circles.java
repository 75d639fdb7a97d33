package dev.millrace.pipe.define;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds pipes that would pass the same records round for ever. */
public final class Circles {
  private Circles() {}

  /** Refuses {@code pipe} if what it writes comes back to its source, through any of the others. */
  public static void refuse(Definition pipe, Collection<Definition> others) {
    Map<String, String> routes = new HashMap<>();
    Deque<Definition> toFollow = new ArrayDeque<>(List.of(pipe));
    routes.put(pipe.name(), pipe.name());
    while (!toFollow.isEmpty()) {
      Definition step = toFollow.remove();
      Set<String> outputs = outputsOf(step);
      String route = routes.get(step.name());
      if (outputs.contains(pipe.from().place())) {
        throw new Refusal(
            ErrorCode.INVALID_REQUEST,
            "Pipe %s would make a loop: records from %s come back to it through %s"
                .formatted(pipe.name(), pipe.from().label(), route));
      }
      for (Definition next : others) {
        if (outputs.contains(next.from().place())
            && routes.putIfAbsent(next.name(), route + ", " + next.name()) == null) {
          toFollow.add(next);
        }
      }
    }
  }

  private static Set<String> outputsOf(Definition pipe) {
    String deadLetters = pipe.deadLetters();
    return deadLetters == null
        ? Set.of(pipe.to().place())
        : Set.of(pipe.to().place(), new Definition.TopicEnd(deadLetters).place());
  }
}
