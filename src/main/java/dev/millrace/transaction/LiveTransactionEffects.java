package dev.millrace.transaction;

import dev.millrace.coordinator.CoordinatorContext;
import dev.millrace.coordinator.CoordinatorLogger;

/**
 * Carries out a coordinator's effects on the real transaction log, partitions, groups and
 * operator's log.
 */
record LiveTransactionEffects(
    CoordinatorContext<TransactionLogRecord, TransactionCoordinator> tenure,
    TransactionMarkerSender markers,
    CoordinatorLogger logger)
    implements TransactionEffects {
  @Override
  public void store(TransactionLogRecord entry) {
    tenure.append(entry);
  }

  @Override
  public long position() {
    return tenure.position();
  }

  @Override
  public void writeMarkers(TransactionDecision decision) {
    tenure.whenCommitted(
        () ->
            markers
                .writeMarkers(decision, tenure.epoch(), tenure::isCurrent)
                .onSuccess(
                    unused -> tenure.run(coordinator -> coordinator.onMarkersWritten(decision))));
  }

  @Override
  public void report(String text) {
    logger.info(text);
  }
}
