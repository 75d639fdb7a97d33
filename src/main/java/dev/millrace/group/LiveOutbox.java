package dev.millrace.group;

import dev.millrace.coordinator.Notices;
import dev.millrace.coordinator.Tenure;
import dev.millrace.group.store.Entry;

/** Takes a coordinator's work to the log, the operator and the workers. */
record LiveOutbox(Tenure<Entry, Coordinator> tenure, Notices notices, PatternSearch search)
    implements Outbox {
  @Override
  public void store(Entry entry) {
    tenure.store(entry);
  }

  @Override
  public void report(String text) {
    notices.report(text);
  }

  @Override
  public void match(String groupId, String pattern) {
    search.ask(groupId, pattern);
  }
}
