package dev.millrace.kafka.records;

import dev.millrace.broker.fetch.FetchResult;
import dev.millrace.kafka.protocol.PayloadRecords;
import dev.millrace.kafka.protocol.ResponseBody;
import dev.millrace.kafka.protocol.ResponseWriter;
import dev.millrace.kafka.records.FetchSession.CachedPartition;
import dev.millrace.kafka.records.FetchSessionCache.Lookup;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.MemoryPayload;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.record.AbortedTxn;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;

/** The response to a fetch. It holds the records' files until it has been written. */
final class FetchResponseBody implements ResponseBody {
  private static final int FIRST_WITH_STORAGE_ERROR = 6;

  private final short version;
  private final FetchResponseData response = new FetchResponseData();
  private final List<PayloadRecords> held = new ArrayList<>();

  FetchResponseBody(
      short version,
      boolean readCommitted,
      Lookup.Found found,
      List<CachedPartition> entries,
      List<FetchResult> results,
      int throttleMs) {
    this.version = version;
    response.setThrottleTimeMs(throttleMs);
    response.setSessionId(found.session().id());
    TopicRef lastTopic = null;
    List<PartitionData> partitions = new ArrayList<>();
    for (int i = 0; i < entries.size(); i++) {
      CachedPartition cached = entries.get(i);
      PartitionData partition = describe(cached, results.get(i));
      if (readCommitted && results.get(i) instanceof FetchResult.Records read) {
        partition.setAbortedTransactions(
            read.chunk().aborted().stream().map(FetchResponseBody::describe).toList());
      }
      if (!found.session().updateSent(cached, partition) && found.incremental()) {
        continue;
      }
      TopicRef topic = cached.key().topic();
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
  public void writeTo(ResponseWriter out) {
    if (version < LegacyFetch.FIRST_WITH_BATCHES) {
      LegacyFetch.write(response, out);
    } else {
      ResponseBody.of(response, version).writeTo(out);
    }
  }

  @Override
  public void discard() {
    held.forEach(PayloadRecords::discard);
  }

  private static AbortedTransaction describe(AbortedTxn aborted) {
    return new AbortedTransaction()
        .setProducerId(aborted.producerId())
        .setFirstOffset(aborted.firstOffset());
  }

  private PartitionData describe(CachedPartition cached, FetchResult result) {
    var partition =
        new PartitionData()
            .setPartitionIndex(cached.key().partition())
            .setAbortedTransactions(null);
    if (result instanceof FetchResult.Records read) {
      OffsetBounds bounds = read.chunk().bounds();
      var records = new PayloadRecords(read.chunk().payload());
      held.add(records);
      return partition
          .setHighWatermark(bounds.highWatermark())
          .setLastStableOffset(bounds.lastStableOffset())
          .setLogStartOffset(bounds.logStartOffset())
          .setRecords(records);
    }
    short code = cached.key().topic().code(((FetchResult.Failed) result).error());
    if (code == ErrorCode.KAFKA_STORAGE_ERROR.number() && version < FIRST_WITH_STORAGE_ERROR) {
      code = ErrorCode.NOT_LEADER_OR_FOLLOWER.number();
    }
    // Empty, not null, which librdkafka cannot read.
    return partition
        .setErrorCode(code)
        .setHighWatermark(-1)
        .setRecords(new PayloadRecords(MemoryPayload.EMPTY));
  }
}
