package dev.millrace.kafka.records;

import dev.millrace.broker.fetch.FetchResult;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.kafka.protocol.RequestReader;
import dev.millrace.kafka.protocol.ResponseWriter;
import dev.millrace.kafka.records.FetchSession.CachedPartition;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.MemoryPayload;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.record.LegacyRecords;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;

/**
 * Fetch v2 and v3, which carry the legacy message format (magic 0 and 1), and which Kafka's classes
 * no longer support.
 */
final class LegacyFetch {
  static final int FIRST_WITH_BATCHES = 4;

  /** Converted records wait in memory, not in their files, so a response is kept small. */
  private static final int MAX_BYTES = 2 << 20;

  private static final int MAX_BYTES_WHEN_SHORT = 16 << 10;

  private LegacyFetch() {}

  static FetchRequestData read(RequestReader in, short version) {
    in.readInt(); // The replica id.
    var request = new FetchRequestData().setMaxWaitMs(in.readInt()).setMinBytes(in.readInt());
    request.setMaxBytes(version >= 3 ? Math.min(in.readInt(), MAX_BYTES) : MAX_BYTES);
    for (int topicsLeft = in.readArrayLength(); topicsLeft > 0; topicsLeft--) {
      var topic = new FetchTopic().setTopic(in.readRequiredString());
      for (int left = in.readArrayLength(); left > 0; left--) {
        topic
            .partitions()
            .add(
                new FetchPartition()
                    .setPartition(in.readInt())
                    .setFetchOffset(in.readLong())
                    .setPartitionMaxBytes(in.readInt()));
      }
      request.topics().add(topic);
    }
    return request;
  }

  /**
   * Down-converts the batches and releases them. Blocks. The limits are applied again, since
   * records take more room as messages. If compaction has left a partition's batches without a
   * record to send, there is no result, and the partition's fetch offset is moved past them, to be
   * fetched again.
   */
  static Optional<List<FetchResult>> convert(
      FetchRequestData request,
      List<CachedPartition> entries,
      List<FetchResult> batches,
      ClientSession client) {
    int maxBytes =
        Math.min(request.maxBytes(), client.isMemoryShort() ? MAX_BYTES_WHEN_SHORT : MAX_BYTES);
    List<FetchResult> converted = new ArrayList<>();
    int bytes = 0;
    boolean skippedGap = false;
    for (int i = 0; i < entries.size(); i++) {
      FetchResult result = batches.get(i);
      if (result instanceof FetchResult.Records read) {
        FetchPartition requested = entries.get(i).requested();
        int room = Math.min(requested.partitionMaxBytes(), maxBytes - bytes);
        long offset = requested.fetchOffset();
        result = convert(read.chunk(), requested, room, bytes == 0);
        skippedGap |= requested.fetchOffset() > offset;
        bytes += result.size();
      }
      converted.add(result);
    }
    if (skippedGap) {
      for (FetchResult unsent : converted) {
        if (unsent instanceof FetchResult.Records records) {
          records.chunk().payload().release();
        }
      }
      return Optional.empty();
    }
    return Optional.of(converted);
  }

  static void write(FetchResponseData response, ResponseWriter out) {
    out.writeInt(response.throttleTimeMs());
    out.writeArrayLength(response.responses().size());
    for (FetchableTopicResponse topic : response.responses()) {
      out.writeString(topic.topic());
      out.writeArrayLength(topic.partitions().size());
      for (PartitionData partition : topic.partitions()) {
        out.writeInt(partition.partitionIndex());
        out.writeShort(partition.errorCode());
        out.writeLong(partition.highWatermark());
        out.writeInt(partition.records().sizeInBytes());
        out.writeRecords(partition.records());
      }
    }
  }

  private static FetchResult convert(
      ReadResult chunk, FetchPartition requested, int maxBytes, boolean atLeastOne) {
    long offset = requested.fetchOffset();
    try {
      ByteBuf stored = Unpooled.wrappedBuffer(new byte[chunk.payload().size()]).clear();
      chunk.payload().copyTo(stored);
      var messages =
          new MemoryPayload(LegacyRecords.fromBatches(stored, offset, maxBytes, atLeastOne));
      if (messages.size() == 0 && !LegacyRecords.hasAny(stored, offset)) {
        requested.setFetchOffset(chunk.nextOffset());
      }
      return new FetchResult.Records(new ReadResult(messages, chunk.nextOffset(), chunk.bounds()));
    } catch (IOException e) {
      return new FetchResult.Failed(
          new BrokerException(ErrorCode.KAFKA_STORAGE_ERROR, "The disk failed: " + e));
    } catch (BrokerException error) {
      return new FetchResult.Failed(error);
    } finally {
      chunk.payload().release();
    }
  }
}
