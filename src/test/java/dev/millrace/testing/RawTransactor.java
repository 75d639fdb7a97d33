package dev.millrace.testing;

import dev.millrace.testing.RawClient.Named;
import java.util.List;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddOffsetsToTxnResponseData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTopic;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTransaction;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData.TransactionState;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestPartition;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestTopic;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarker;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarkerTopic;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData;

/**
 * A transactional producer by hand, so that it can send any step at any version, and with no
 * retries.
 */
public final class RawTransactor {
  public final String id;
  public long producerId = -1;
  public short epoch = -1;

  private final Wire wire;

  public RawTransactor(Wire wire, String id) {
    this.wire = wire;
    this.id = id;
  }

  /** The same producer as it is now, which will not follow this one to later epochs. */
  public RawTransactor copy() {
    var copy = new RawTransactor(wire, id);
    copy.producerId = producerId;
    copy.epoch = epoch;
    return copy;
  }

  public short findCoordinator() {
    var request = new FindCoordinatorRequestData().setKeyType((byte) 1).setKey(id);
    return wire.call(FindCoordinatorResponseData.class, request, 3).errorCode();
  }

  /** It names its id and epoch, if it has any. */
  public short init(int timeoutMs, int version) {
    var request =
        new InitProducerIdRequestData()
            .setTransactionalId(id)
            .setTransactionTimeoutMs(timeoutMs)
            .setProducerId(producerId)
            .setProducerEpoch(epoch);
    var answer = wire.call(InitProducerIdResponseData.class, request, version);
    return adopt(answer.errorCode(), answer.producerId(), answer.producerEpoch());
  }

  /** The codes, in order of partition. */
  public List<Short> add(String topic, List<Integer> partitions, boolean verifyOnly, int version) {
    var transaction =
        new AddPartitionsToTxnTransaction().setTransactionalId(id).setVerifyOnly(verifyOnly);
    transaction.setProducerId(producerId).setProducerEpoch(epoch);
    transaction
        .topics()
        .add(new AddPartitionsToTxnTopic().setName(topic).setPartitions(partitions));
    var request = new AddPartitionsToTxnRequestData();
    if (version >= 4) {
      request.transactions().add(transaction);
    } else {
      request.setV3AndBelowTransactionalId(id).setV3AndBelowTopics(transaction.topics());
      request.setV3AndBelowProducerId(producerId).setV3AndBelowProducerEpoch(epoch);
    }
    var answer = wire.call(AddPartitionsToTxnResponseData.class, request, version);
    var topics =
        version >= 4
            ? answer.resultsByTransaction().find(id).topicResults()
            : answer.resultsByTopicV3AndBelow();
    return partitions.stream()
        .map(index -> topics.find(topic).resultsByPartition().find(index).partitionErrorCode())
        .toList();
  }

  public ProduceRequestData production(Named topic, int partition, int sequence, String value) {
    byte[] batch = Batches.fromProducer(producerId, epoch, sequence, value);
    byte[] flagged = Batches.changed(batch, bytes -> bytes.put(22, (byte) (bytes.get(22) | 0x10)));
    return RawClient.production(topic, partition, flagged).setTransactionalId(id);
  }

  public short write(Named topic, int partition, int sequence, String value, int version) {
    var request = production(topic, partition, sequence, value);
    return RawClient.only(wire.call(ProduceResponseData.class, request, version)).errorCode();
  }

  public short addGroup(String group, int version) {
    var request = new AddOffsetsToTxnRequestData().setTransactionalId(id).setGroupId(group);
    request.setProducerId(producerId).setProducerEpoch(epoch);
    return wire.call(AddOffsetsToTxnResponseData.class, request, version).errorCode();
  }

  /** For partition 0. */
  public TxnOffsetCommitRequestData offsetCommit(String group, Named topic, long offset) {
    var asked = new TxnOffsetCommitRequestTopic().setName(topic.name()).setTopicId(topic.id());
    asked.partitions().add(new TxnOffsetCommitRequestPartition().setCommittedOffset(offset));
    var request = new TxnOffsetCommitRequestData().setTransactionalId(id).setGroupId(group);
    return request.setProducerId(producerId).setProducerEpoch(epoch).setTopics(List.of(asked));
  }

  public short commitOffset(TxnOffsetCommitRequestData request, int version) {
    var answer = wire.call(TxnOffsetCommitResponseData.class, request, version);
    return answer.topics().get(0).partitions().get(0).errorCode();
  }

  public short end(boolean commits, int version) {
    var request = new EndTxnRequestData().setTransactionalId(id).setCommitted(commits);
    request.setProducerId(producerId).setProducerEpoch(epoch);
    var answer = wire.call(EndTxnResponseData.class, request, version);
    return version < 5
        ? answer.errorCode()
        : adopt(answer.errorCode(), answer.producerId(), answer.producerEpoch());
  }

  /** As an operator does, in partition 0. */
  public short abortByHand(Named topic, short markerEpoch) {
    var marker = new WritableTxnMarker().setProducerId(producerId).setProducerEpoch(markerEpoch);
    marker
        .topics()
        .add(new WritableTxnMarkerTopic().setName(topic.name()).setPartitionIndexes(List.of(0)));
    var request = new WriteTxnMarkersRequestData().setMarkers(List.of(marker));
    var answer = wire.call(WriteTxnMarkersResponseData.class, request);
    return answer.markers().get(0).topics().get(0).partitions().get(0).errorCode();
  }

  public TransactionState describe() {
    var request = new DescribeTransactionsRequestData().setTransactionalIds(List.of(id));
    return wire.call(DescribeTransactionsResponseData.class, request).transactionStates().get(0);
  }

  private short adopt(short code, long newId, short newEpoch) {
    if (code == 0) {
      producerId = newId;
      epoch = newEpoch;
    }
    return code;
  }
}
