package dev.millrace.pipe.topic;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.pipe.PipeReport.Counts;
import dev.millrace.metadata.Topic;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.pipe.runtime.AssignedPartition;
import dev.millrace.pipe.runtime.AssignedPartition.Write;
import dev.millrace.pipe.runtime.PipeRecord;
import dev.millrace.pipe.runtime.RecordRejectedException;
import dev.millrace.pipe.runtime.RecordTransform;
import dev.millrace.pipe.runtime.SourcePosition;
import dev.millrace.pipe.runtime.TaskContext;
import dev.millrace.pipe.runtime.TaskFailedException;
import dev.millrace.record.KeyPartitioner;
import dev.millrace.record.RecordContents;
import dev.millrace.schema.SchemaSet;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Transactions of any size over several topics, one after another, for a source that decides itself
 * what must be committed together. Records are sent as they pile up, and may span turns.
 */
public final class TopicTransaction implements AutoCloseable {
  private static final Counts FILTERED = new Counts(0, 1, 0, 0);
  private static final Counts DELIVERED = new Counts(1, 0, 0, 0);
  private static final Counts DEAD_LETTER = new Counts(0, 0, 1, 0);

  private record Unsent(Topic topic, PipeRecord record) {}

  private record Sent(Write write, Future<AppendResult> result) {}

  private record Savepoint(int unsent, Counts counts) {}

  private final TaskContext context;
  private final AssignedPartition partition;
  private final RecordTransform transform;
  private final List<Unsent> unsent = new ArrayList<>();
  private final Map<UUID, Map<Integer, Long>> openEnds = new HashMap<>();
  private final Map<UUID, Map<Integer, Long>> committedEnds = new HashMap<>();
  private long unsentBytes;
  private Counts counts = Counts.NONE;
  private long firstSentMs;
  private long commits;

  /** Null once records have been sent since it was set. */
  private @Nullable Savepoint savepoint;

  public TopicTransaction(TaskContext context, AssignedPartition partition) {
    this.context = context;
    this.partition = partition;
    transform = RecordTransform.of(context.pipe(), unused -> SchemaSet.NONE);
    setSavepoint();
  }

  /** The record after the pipe's map, and fit for the topic. Null if the filter leaves it out. */
  public @Nullable RecordContents prepare(Topic topic, RecordContents read)
      throws RecordRejectedException {
    PipeRecord mapped = transform.apply(recordOf(read));
    if (mapped == null) {
      return null;
    }
    TopicSink.check(mapped, topic);
    return mapped.message();
  }

  public void countFiltered() {
    counts = counts.plus(FILTERED);
  }

  /** The record goes to the partition of its key. */
  public void add(Topic topic, RecordContents message) {
    add(topic, recordOf(message), DELIVERED);
  }

  /** Adds a dead letter for a record that cannot be delivered, or fails if the pipe keeps none. */
  public void reject(RecordContents read, String description, RecordRejectedException error)
      throws TaskFailedException {
    String name = context.pipe().deadLetters();
    if (name == null) {
      throw TaskFailedException.undeliverable(description, error);
    }
    Topic topic = DeadLetters.topic(context, name);
    PipeRecord letter =
        DeadLetters.letterOf(context, recordOf(read), String.valueOf(error.getMessage()));
    try {
      TopicSink.check(letter, topic);
    } catch (RecordRejectedException deadLetterError) {
      throw TaskFailedException.noDeadLetter(description, error, deadLetterError);
    }
    add(topic, letter, DEAD_LETTER);
    context.status().recordError(description + " went to " + name + ". " + error.getMessage());
  }

  /** Shows as the pipe's last error, while it goes on. */
  public void reportError(String message) {
    context.status().recordAndLogError(message);
  }

  public boolean hasChanges() {
    return !counts.equals(Counts.NONE);
  }

  /** How long the coordinator has known of the open transaction. */
  public long ageMs() {
    return openEnds.isEmpty() ? 0 : nowMs() - firstSentMs;
  }

  public void setSavepoint() {
    savepoint = new Savepoint(unsent.size(), counts);
  }

  /** If records have been sent since the savepoint, it aborts everything and returns false. */
  public boolean rollBackToSavepoint() {
    if (savepoint == null) {
      partition.abort();
      reset();
      return false;
    }
    unsent.subList(savepoint.unsent(), unsent.size()).clear();
    counts = savepoint.counts();
    return true;
  }

  public void commit(SourcePosition next) {
    if (!hasChanges() && next.equals(partition.position())) {
      return;
    }
    List<Sent> sent = send();
    partition.counts().count(counts, () -> partition.advance(next));
    noteEnds(sent);
    openEnds.forEach(
        (topic, ends) ->
            committedEnds.computeIfAbsent(topic, unused -> new HashMap<>()).putAll(ends));
    commits++;
    reset();
  }

  public long commits() {
    return commits;
  }

  /** By partition, the offset after the last record that this object has committed. */
  public Map<Integer, Long> committedEnds(Topic topic) {
    return committedEnds.getOrDefault(topic.id(), Map.of());
  }

  /** Any thread may call this. An open transaction would hold up the topics' readers. */
  @Override
  public void close() {
    partition.abandon();
  }

  private void add(Topic topic, PipeRecord record, Counts count) {
    unsent.add(new Unsent(topic, record));
    counts = counts.plus(count);
    unsentBytes += record.size();
    if (unsentBytes >= context.memory().batchBytes()) {
      flush();
    }
  }

  /** Sends what has piled up, and waits until it is written. */
  public void flush() {
    if (unsent.isEmpty()) {
      return;
    }
    if (openEnds.isEmpty()) {
      firstSentMs = nowMs();
    }
    List<Sent> sent = send();
    context.calls().await(broker -> Future.all(sent.stream().map(Sent::result).toList()));
    noteEnds(sent);
    savepoint = null;
  }

  private List<Sent> send() {
    var byTopic = new IdentityHashMap<Topic, List<PipeRecord>>();
    for (Unsent each : unsent) {
      byTopic.computeIfAbsent(each.topic(), unused -> new ArrayList<>()).add(each.record());
    }
    unsent.clear();
    unsentBytes = 0;
    List<Write> writes = new ArrayList<>();
    byTopic.forEach(
        (topic, records) ->
            writes.addAll(
                TopicSink.batchesOf(
                    topic,
                    records,
                    record ->
                        KeyPartitioner.partitionOf(
                            requireNonNull(record.message().key()), topic.partitions().size()))));
    return context
        .calls()
        .await(
            broker ->
                Future.succeededFuture(
                    writes.stream().map(write -> new Sent(write, partition.send(write))).toList()));
  }

  private void noteEnds(List<Sent> written) {
    for (Sent each : written) {
      Write write = each.write();
      openEnds
          .computeIfAbsent(write.topic().id(), unused -> new HashMap<>())
          .put(write.partition(), each.result().result().baseOffset() + write.messages().size());
    }
  }

  private void reset() {
    unsent.clear();
    unsentBytes = 0;
    openEnds.clear();
    counts = Counts.NONE;
    setSavepoint();
  }

  private PipeRecord recordOf(RecordContents message) {
    return new PipeRecord(0, partition.position().offset(), message, partition.position());
  }

  private long nowMs() {
    return context.calls().broker().loop().monotonicMs();
  }
}
