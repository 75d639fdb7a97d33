package dev.millrace.kafka.data;

import dev.millrace.broker.Fetched;
import dev.millrace.kafka.data.FetchSession.Entry;
import dev.millrace.kafka.data.FetchSessions.Found;
import dev.millrace.kafka.net.Answer;
import dev.millrace.kafka.net.Output;
import dev.millrace.kafka.net.PayloadRecords;
import dev.millrace.model.MemoryPayload;
import dev.millrace.partition.Bounds;
import dev.millrace.record.Aborted;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;

/** The response to a fetch. It holds the records' files until it has been written. */
final class FetchAnswer implements Answer {
  private static final int FIRST_WITH_STORAGE_ERROR = 6;

  private final short version;
  private final FetchResponseData response = new FetchResponseData();
  private final List<PayloadRecords> held = new ArrayList<>();

  FetchAnswer(
      short version,
      boolean readCommitted,
      Found.Session found,
      List<Entry> entries,
      List<Fetched> results,
      int throttleMs) {
    this.version = version;
    response.setThrottleTimeMs(throttleMs);
    response.setSessionId(found.session().id());
    TopicRef lastTopic = null;
    List<PartitionData> partitions = new ArrayList<>();
    for (int i = 0; i < entries.size(); i++) {
      Entry entry = entries.get(i);
      PartitionData partition = describe(entry, results.get(i));
      if (readCommitted && results.get(i) instanceof Fetched.Records read) {
        partition.setAbortedTransactions(
            read.chunk().aborted().stream().map(FetchAnswer::describe).toList());
      }
      if (!found.session().tell(entry, partition) && found.incremental()) {
        continue;
      }
      TopicRef topic = entry.key().topic();
      if (!topic.equals(lastTopic)) {
        lastTopic = topic;
        var next = new FetchableTopicResponse().setTopic(topic.name()).setTopicId(topic.id());
        response.responses().add(next);
        partitions = next.partitions();
      }
      partitions.add(partition);
    }
  }

  @Override
  public void writeTo(Output out) {
    if (version < ClassicFetch.FIRST_WITH_BATCHES) {
      ClassicFetch.write(response, out);
    } else {
      Answer.of(response, version).writeTo(out);
    }
  }

  @Override
  public void discard() {
    held.forEach(PayloadRecords::discard);
  }

  private static AbortedTransaction describe(Aborted aborted) {
    return new AbortedTransaction()
        .setProducerId(aborted.producerId())
        .setFirstOffset(aborted.firstOffset());
  }

  private PartitionData describe(Entry entry, Fetched result) {
    var partition =
        new PartitionData().setPartitionIndex(entry.key().partition()).setAbortedTransactions(null);
    if (result instanceof Fetched.Records read) {
      Bounds bounds = read.chunk().bounds();
      var records = new PayloadRecords(read.chunk().payload());
      held.add(records);
      return partition
          .setHighWatermark(bounds.highWatermark())
          .setLastStableOffset(bounds.lastStableOffset())
          .setLogStartOffset(bounds.startOffset())
          .setRecords(records);
    }
    short code = entry.key().topic().code(((Fetched.Failed) result).refusal());
    if (code == Errors.KAFKA_STORAGE_ERROR.code() && version < FIRST_WITH_STORAGE_ERROR) {
      code = Errors.NOT_LEADER_OR_FOLLOWER.code();
    }
    // Empty, not null, which librdkafka cannot read.
    return partition
        .setErrorCode(code)
        .setHighWatermark(-1)
        .setRecords(new PayloadRecords(MemoryPayload.EMPTY));
  }
}
