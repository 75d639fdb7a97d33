package dev.millrace.transaction;

import dev.millrace.coordinator.CoordinatorContext;
import dev.millrace.coordinator.CoordinatorLogger;

/** Carries out a coordinator's effects in a running node. */
record LiveTransactionEffects(
    CoordinatorContext<TransactionLogRecord, TransactionCoordinator> context,
    TransactionMarkerSender markers,
    CoordinatorLogger logger)
    implements TransactionEffects {
  @Override
  public void store(TransactionLogRecord record) {
    context.append(record);
  }

  @Override
  public long position() {
    return context.position();
  }

  @Override
  public void writeMarkers(TransactionDecision decision) {
    context.whenCommitted(
        () ->
            markers
                .writeMarkers(decision, context.epoch(), context::isCurrent)
                .onSuccess(
                    unused -> context.run(coordinator -> coordinator.onMarkersWritten(decision))));
  }

  @Override
  public void report(String text) {
    logger.info(text);
  }
}
