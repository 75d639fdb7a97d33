package dev.millrace.stream;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a feed has rendered and its shifts have yet to be shown. That is a few rounds at most. */
final class Owed implements Shifts.Work {
  private final List<Map<Audience, List<Rendering>>> byShift =
      Stream.<Map<Audience, List<Rendering>>>generate(LinkedHashMap::new)
          .limit(Shifts.COUNT)
          .toList();

  void add(Audience audience, Rendering rendering) {
    for (int shift = 0; shift < Shifts.COUNT; shift++) {
      if (audience.hasShift(shift)) {
        byShift.get(shift).computeIfAbsent(audience, unused -> new ArrayList<>()).add(rendering);
      }
    }
  }

  @Override
  public boolean isOwed(int shift) {
    return !byShift.get(shift).isEmpty();
  }

  @Override
  public void serve(int shift) {
    Map<Audience, List<Rendering>> owed = byShift.get(shift);
    owed.forEach(
        (audience, renderings) ->
            Rendering.joined(renderings).forEach(rendering -> audience.show(shift, rendering)));
    owed.clear();
  }
}
