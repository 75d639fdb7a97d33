package dev.millrace.record;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** A batch is refused because of some of its records, which this names (KIP-467). */
public final class InvalidRecordsException extends BrokerException {
  private static final long serialVersionUID = 1L;

  /** A batch with several kinds is refused for the first that is listed here. */
  enum Fault {
    TOO_NEW(
        ErrorCode.INVALID_TIMESTAMP,
        "has a timestamp further from now than message.timestamp.after.max.ms allows"),
    TOO_OLD(
        ErrorCode.INVALID_TIMESTAMP,
        "has a timestamp further from now than message.timestamp.before.max.ms allows"),
    NO_KEY(ErrorCode.INVALID_RECORD, "has no key, which a compacted topic needs"),
    TOO_LARGE(ErrorCode.INVALID_RECORD, "exceeds the topic's max.decompressed.message.bytes"),
    NOT_OF_SCHEMA(ErrorCode.INVALID_RECORD, "does not pass the topic's schema.validation");

    private final ErrorCode code;
    private final String predicate;

    Fault(ErrorCode code, String predicate) {
      this.code = code;
      this.predicate = predicate;
    }
  }

  /** Gathers a batch's faults, at a bit for each record. */
  static final class Builder {
    private final EnumMap<Fault, BitSet> indexes = new EnumMap<>(Fault.class);
    private final Map<Fault, Long> firstTimestamps = new EnumMap<>(Fault.class);

    void add(int index, Fault fault, long timestamp) {
      indexes.computeIfAbsent(fault, unused -> new BitSet()).set(index);
      firstTimestamps.putIfAbsent(fault, timestamp);
    }

    InvalidRecordsException build(long nowMs) {
      Map.Entry<Fault, BitSet> first = indexes.entrySet().iterator().next();
      Fault fault = first.getKey();
      String times =
          fault.code == ErrorCode.INVALID_TIMESTAMP
              ? " (it is %d, and now is %d)".formatted(firstTimestamps.get(fault), nowMs)
              : "";
      return new InvalidRecordsException(
          fault.code, first.getValue().nextSetBit(0), fault.predicate + times, indexes);
    }
  }

  private final int namedIndex;
  private final String predicate;
  private final EnumMap<Fault, BitSet> indexes;

  private InvalidRecordsException(
      ErrorCode code, int namedIndex, String predicate, EnumMap<Fault, BitSet> indexes) {
    super(code, describe(namedIndex, predicate));
    this.namedIndex = namedIndex;
    this.predicate = predicate;
    this.indexes = indexes;
  }

  /** {@code predicate} says what is wrong with the first of these records. */
  public static InvalidRecordsException notOfSchema(BitSet places, String predicate) {
    return new InvalidRecordsException(
        ErrorCode.INVALID_RECORD,
        places.nextSetBit(0),
        predicate,
        new EnumMap<>(Map.of(Fault.NOT_OF_SCHEMA, places)));
  }

  /** The place in the batch of the record that the message names. */
  public int namedIndex() {
    return namedIndex;
  }

  /** The same error for a client that knows that record by another number. */
  public BrokerException renumbered(int index) {
    return new BrokerException(code(), describe(index, predicate));
  }

  public int count() {
    return indexes.values().stream().mapToInt(BitSet::cardinality).sum();
  }

  /** What is wrong with each invalid record, by its place in the batch. */
  public SortedMap<Integer, String> messages() {
    SortedMap<Integer, String> messages = new TreeMap<>();
    indexes.forEach(
        (fault, places) -> {
          String message = "The record " + fault.predicate;
          places.stream().forEach(index -> messages.put(index, message));
        });
    messages.put(namedIndex, "The record " + predicate);
    return messages;
  }

  private static String describe(int index, String predicate) {
    return "Record " + index + " " + predicate;
  }
}
