package dev.millrace.broker.audit;

import dev.millrace.audit.AuditTrail;
import dev.millrace.broker.produce.RecordPublisher;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.model.RateLimitedLog;
import dev.millrace.record.ProduceRecord;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Moves the trail's entries to the topic, one batch at a time, and retries until each is there. */
public final class AuditWriter {
  private static final Logger LOG = LoggerFactory.getLogger(AuditWriter.class);
  private static final int BATCH_BYTES = 512 << 10;

  /** Lets a burst of entries share a write and its fsync. */
  private static final long PAUSE_MS = 20;

  private static final long RETRY_MS = 200;
  private static final int FAILURES_BEFORE_WARNING = 10;
  private static final long SUMMARY_TICK_MS = 500;

  /** What is still unwritten after this is kept for the next start. */
  private static final long STOP_TIMEOUT_MS = 1000;

  private final Loop loop;
  private final AuditTrail trail;
  private final MetadataView view;
  private final RecordPublisher publisher;
  private final UnwrittenEntries file;
  private final RateLimitedLog warnings = new RateLimitedLog(LOG);
  private final Promise<Void> drained = Promise.promise();

  /** How many of the queue's oldest entries are also in the file. */
  private int restored;

  private Future<?> fileRemoved = Future.succeededFuture();
  private boolean isWriting;
  private boolean isTicking;
  private boolean isStopping;

  public AuditWriter(
      Loop loop,
      AuditTrail trail,
      MetadataView view,
      RecordPublisher publisher,
      UnwrittenEntries file) {
    this.loop = loop;
    this.trail = trail;
    this.view = view;
    this.publisher = publisher;
    this.file = file;
  }

  public void start(List<byte[]> fromFile) {
    restored = fromFile.size();
    trail.restore(fromFile);
    trail.setWriter(() -> loop.execute(this::wake));
    wake();
  }

  public Future<?> stop() {
    isStopping = true;
    trail.flush();
    wake();
    loop.after(STOP_TIMEOUT_MS, drained::tryComplete);
    return drained
        .future()
        .compose(unused -> fileRemoved)
        .compose(
            unused -> {
              trail.setWriter(() -> {});
              return save(trail.unwritten(Long.MAX_VALUE));
            });
  }

  private void wake() {
    if (!isWriting) {
      writeNext();
    }
  }

  private void writeNext() {
    List<byte[]> entries = trail.unwritten(BATCH_BYTES);
    isWriting = !entries.isEmpty();
    if (isWriting) {
      keepSummarizing();
      write(entries, loop.randomUuid().toString(), 0);
    } else if (isStopping) {
      drained.tryComplete();
    }
  }

  private void write(List<byte[]> entries, String idempotencyKey, int failures) {
    if (drained.future().isComplete()) {
      return;
    }
    Futures.attempt(() -> append(entries, idempotencyKey))
        .onSuccess(unused -> onWritten(entries.size()))
        .onFailure(
            failure -> {
              if (failures >= FAILURES_BEFORE_WARNING) {
                warnings.warn("Audit entries wait for their topic: " + failure.getMessage());
              }
              loop.after(RETRY_MS, () -> write(entries, idempotencyKey, failures + 1));
            });
  }

  private Future<Void> append(List<byte[]> entries, String idempotencyKey) {
    Metadata metadata = view.current();
    List<ProduceRecord> records =
        entries.stream().map(entry -> new ProduceRecord(0, null, null, entry, List.of())).toList();
    // Only between nodes can a write be stored and its answer lost.
    boolean mayRepeat = metadata.registrations().size() > 1;
    return publisher
        .publishAsNode(metadata.require(Topic.AUDIT), records, mayRepeat ? idempotencyKey : null)
        .mapEmpty();
  }

  private void onWritten(int count) {
    if (drained.future().isComplete()) {
      return;
    }
    trail.markWritten(count);
    if (restored > 0 && count >= restored) {
      fileRemoved = save(List.of());
    }
    restored = Math.max(0, restored - count);
    if (isStopping) {
      writeNext();
    } else {
      loop.after(PAUSE_MS, this::writeNext);
    }
  }

  /** The timer runs only while something may be repeated, so an idle node has none. */
  private void keepSummarizing() {
    if (!isTicking) {
      isTicking = true;
      loop.after(
          SUMMARY_TICK_MS,
          () -> {
            isTicking = false;
            if (trail.summarize() || isWriting) {
              keepSummarizing();
            }
          });
    }
  }

  private Future<?> save(List<byte[]> entries) {
    return loop.diskWorkers()
        .run(
            () -> {
              file.save(entries);
              return true;
            })
        .onFailure(
            failure ->
                LOG.warn(
                    "The file of {} unwritten audit entries could not be updated: {}",
                    entries.size(),
                    failure.getMessage()))
        .otherwiseEmpty();
  }
}
