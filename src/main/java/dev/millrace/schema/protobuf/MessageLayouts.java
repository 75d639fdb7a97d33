package dev.millrace.schema.protobuf;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** What converting needs to know of one schema's messages, worked out when each is first met. */
final class MessageLayouts {
  /**
   * A field.
   *
   * @param wireType of one value
   * @param oneof its index, or -1
   */
  record Slot(
      FieldDescriptor field,
      String name,
      FieldDescriptor.Type type,
      int wireType,
      boolean isRepeated,
      int oneof) {}

  /**
   * A message.
   *
   * @param slots in order of number, and {@code numbers} likewise
   * @param expected the indexes of those that are required, or are shown even if a payload lacks
   *     them
   * @param byName also by their names in Protobuf's own JSON
   */
  @SuppressWarnings("ArrayRecordComponent")
  record MessageLayout(
      Slot[] slots,
      int[] numbers,
      int[] expected,
      Map<String, FieldDescriptor> byName,
      WellKnownType form) {
    /** Negative if there is none. */
    int indexOf(int number) {
      return number <= numbers.length && numbers[number - 1] == number
          ? number - 1
          : Arrays.binarySearch(numbers, number);
    }
  }

  private final Map<Descriptor, MessageLayout> layouts = new ConcurrentHashMap<>();

  MessageLayout of(Descriptor message) {
    MessageLayout known = layouts.get(message);
    return known != null ? known : layouts.computeIfAbsent(message, MessageLayouts::layOut);
  }

  private static MessageLayout layOut(Descriptor message) {
    List<FieldDescriptor> fields =
        message.getFields().stream()
            .sorted(Comparator.comparingInt(FieldDescriptor::getNumber))
            .toList();
    Map<String, FieldDescriptor> byName = new HashMap<>();
    fields.forEach(field -> byName.put(Declarations.camelCase(field.getName()), field));
    fields.forEach(field -> byName.put(field.getJsonName(), field));
    fields.forEach(field -> byName.put(field.getName(), field));
    return new MessageLayout(
        fields.stream().map(MessageLayouts::slotOf).toArray(Slot[]::new),
        fields.stream().mapToInt(FieldDescriptor::getNumber).toArray(),
        IntStream.range(0, fields.size())
            .filter(it -> fields.get(it).isRequired() || !fields.get(it).hasPresence())
            .toArray(),
        byName,
        WellKnownType.of(message));
  }

  private static Slot slotOf(FieldDescriptor field) {
    OneofDescriptor oneof = field.getRealContainingOneof();
    return new Slot(
        field,
        field.getName(),
        field.getType(),
        field.getLiteType().getWireType(),
        field.isRepeated(),
        oneof == null ? -1 : oneof.getIndex());
  }
}
