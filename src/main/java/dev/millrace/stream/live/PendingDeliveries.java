package dev.millrace.stream.live;

import dev.millrace.stream.render.RenderedRecords;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The rendered records that each cohort has yet to be sent: a few rounds at most. */
final class PendingDeliveries implements CohortScheduler.Deliveries {
  private final List<Map<PartitionReaders, List<RenderedRecords>>> byCohort =
      Stream.<Map<PartitionReaders, List<RenderedRecords>>>generate(LinkedHashMap::new)
          .limit(CohortScheduler.COUNT)
          .toList();

  void add(PartitionReaders readers, RenderedRecords rendered) {
    for (int cohort = 0; cohort < CohortScheduler.COUNT; cohort++) {
      if (readers.hasCohort(cohort)) {
        byCohort.get(cohort).computeIfAbsent(readers, unused -> new ArrayList<>()).add(rendered);
      }
    }
  }

  @Override
  public boolean hasPending(int cohort) {
    return !byCohort.get(cohort).isEmpty();
  }

  @Override
  public void deliver(int cohort) {
    Map<PartitionReaders, List<RenderedRecords>> pending = byCohort.get(cohort);
    pending.forEach(
        (readers, parts) ->
            RenderedRecords.merged(parts).forEach(rendered -> readers.deliver(cohort, rendered)));
    pending.clear();
  }
}
