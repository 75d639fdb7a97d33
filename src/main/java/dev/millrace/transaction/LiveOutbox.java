package dev.millrace.transaction;

import dev.millrace.coordinator.Notices;
import dev.millrace.coordinator.Tenure;

/** Takes a coordinator's work to the log, the partitions, the groups and the operator. */
record LiveOutbox(Tenure<Entry, Coordinator> tenure, Markers markers, Notices notices)
    implements Outbox {
  @Override
  public void store(Entry entry) {
    tenure.store(entry);
  }

  @Override
  public long position() {
    return tenure.position();
  }

  @Override
  public void deliver(Decision decision) {
    tenure.whenSafe(
        () ->
            markers
                .deliver(decision, tenure.epoch(), tenure::isCurrent)
                .onSuccess(unused -> tenure.run(coordinator -> coordinator.delivered(decision))));
  }

  @Override
  public void report(String text) {
    notices.report(text);
  }
}
