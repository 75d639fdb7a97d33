package dev.millrace.schema.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.WireFormat;
import dev.millrace.json.JsonWriter;
import dev.millrace.schema.DecodeLimits;
import dev.millrace.schema.UndecodableException;
import dev.millrace.schema.protobuf.MessageLayouts.MessageLayout;
import dev.millrace.schema.protobuf.MessageLayouts.Slot;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One payload on its way to JSON. A value is given as a range of {@link FieldPlaces}, which is
 * empty for one that the payload lacks.
 */
final class ProtobufDecoder {
  private static final byte[] EMPTY = {};

  /** Up to here a double holds every whole number. */
  private static final double MAX_EXACT = 0x1p53;

  private final ProtobufInput input;
  private final MessageLayouts layouts;
  private final FieldPlaces places;
  private final JsonWriter json;
  private final DecodeLimits limits;
  private int depth;

  ProtobufDecoder(ProtobufInput input, MessageLayouts layouts) {
    this.input = input;
    this.layouts = layouts;
    places = new FieldPlaces(input);
    json = new JsonWriter(64 + 3 * Math.min(input.bytes.length, 1 << 16));
    limits = DecodeLimits.of(input.bytes);
  }

  byte[] decode(Descriptor message) throws UndecodableException {
    MessageLayout layout = layouts.of(message);
    places.pushRest(layout);
    writeMessage(layout, 0, places.size());
    return json.toBytes();
  }

  private void writeMessage(MessageLayout layout, int from, int to) throws UndecodableException {
    switch (layout.form()) {
      case NONE -> writeObject(layout, from, to);
      case WRAPPER, COLLECTION -> writeField(layout.slots()[0], from, to);
      case VALUE -> writeAnyValue(layout, from, to);
      case TEXT_DECIMAL ->
          writeDecimal(ProtobufDecimals.spell(bytesAt(from, to)), layout, from, to);
      case BINARY_DECIMAL -> {
        byte[] digits = bytesAt(from, places.endOf(0, from, to));
        writeDecimal(
            ProtobufDecimals.spell(digits, (int) numbersOf(layout, from, to)[2]), layout, from, to);
      }
      case TIMESTAMP, DURATION, DATE, TIME_OF_DAY -> {
        String text = ProtobufTimes.spell(layout.form(), numbersOf(layout, from, to));
        if (text == null) {
          writeObject(layout, from, to);
        } else {
          json.string(text);
        }
      }
    }
  }

  private void writeDecimal(@Nullable String number, MessageLayout layout, int from, int to)
      throws UndecodableException {
    if (number == null) {
      writeObject(layout, from, to);
    } else {
      json.literal(number);
    }
  }

  /**
   * It passes only the fields that it shows, so that many empty messages of a wide type are cheap.
   */
  private void writeObject(MessageLayout layout, int from, int to) throws UndecodableException {
    json.beginObject();
    limits.check(json, ++depth);
    int[] expected = layout.expected();
    int next = 0;
    for (int place = from; place < to || next < expected.length; ) {
      int index = place < to ? places.slotAt(place) : Integer.MAX_VALUE;
      if (next < expected.length && expected[next] <= index) {
        index = expected[next++];
      }
      Slot slot = layout.slots()[index];
      int end = places.endOf(index, place, to);
      if (end == place && slot.field().isRequired()) {
        throw new UndecodableException("it lacks the required field " + slot.field().getFullName());
      }
      json.name(slot.name());
      writeField(slot, place, end);
      limits.check(json, depth);
      place = end;
    }
    depth--;
    json.endObject();
  }

  private void writeField(Slot slot, int from, int to) throws UndecodableException {
    if (!slot.isRepeated()) {
      writeValue(slot, from, to);
      return;
    }
    limits.check(json, ++depth);
    if (slot.field().isMapField()) {
      writeMap(layouts.of(slot.field().getMessageType()), from, to);
    } else {
      writeArray(slot, from, to);
    }
    depth--;
  }

  private void writeArray(Slot slot, int from, int to) throws UndecodableException {
    json.beginArray();
    for (int place = from; place < to; place++) {
      if (slot.wireType() != WireFormat.WIRETYPE_LENGTH_DELIMITED && places.hasLength(place)) {
        places.seek(place);
        input.enter();
        while (input.at < input.end) {
          writeNumber(slot, input.readNumber(slot.wireType()));
          limits.check(json, depth);
        }
      } else {
        writeValue(slot, place, place + 1);
        limits.check(json, depth);
      }
    }
    json.endArray();
  }

  /** Of entries with one key, the last counts. */
  private void writeMap(MessageLayout entry, int from, int to) throws UndecodableException {
    int top = places.size();
    Map<String, Integer> byKey = new LinkedHashMap<>();
    for (int place = from; place < to; place++) {
      places.push(entry, place, place + 1);
      byKey.put(keyAt(entry.slots()[0], top, places.endOf(0, top, places.size())), place);
      places.truncate(top);
    }
    json.beginObject();
    for (Map.Entry<String, Integer> each : byKey.entrySet()) {
      places.push(entry, each.getValue(), each.getValue() + 1);
      json.name(each.getKey());
      writeValue(entry.slots()[1], places.endOf(0, top, places.size()), places.size());
      limits.check(json, depth);
      places.truncate(top);
    }
    json.endObject();
  }

  private String keyAt(Slot key, int from, int to) throws UndecodableException {
    return key.type() == FieldDescriptor.Type.STRING
        ? new String(utf8At(key, from, to), UTF_8)
        : spell(key.type(), numberAt(key, from, to));
  }

  private void writeValue(Slot slot, int from, int to) throws UndecodableException {
    switch (slot.type()) {
      case MESSAGE -> {
        MessageLayout layout = layouts.of(slot.field().getMessageType());
        int top = places.size();
        places.push(layout, from, to);
        writeMessage(layout, top, places.size());
        places.truncate(top);
      }
      case STRING -> json.string(utf8At(slot, from, to));
      case BYTES -> json.string(Base64.getEncoder().encode(bytesAt(from, to)));
      default -> writeNumber(slot, numberAt(slot, from, to));
    }
  }

  /** Its fields are one oneof, so the places are all of one field. */
  private void writeAnyValue(MessageLayout layout, int from, int to) throws UndecodableException {
    Slot kind = layout.slots()[from == to ? 0 : places.slotAt(from)];
    if (kind.type() == FieldDescriptor.Type.DOUBLE) {
      double number = Double.longBitsToDouble(numberAt(kind, from, to));
      if (number == Math.rint(number) && Math.abs(number) <= MAX_EXACT) {
        json.number((long) number);
        return;
      }
    }
    writeValue(kind, from, places.endOf(layout.indexOf(kind.field().getNumber()), from, to));
  }

  private void writeNumber(Slot slot, long bits) {
    switch (slot.type()) {
      case DOUBLE -> json.real(Double.longBitsToDouble(bits));
      case FLOAT -> json.real(Float.intBitsToFloat((int) bits));
      case ENUM -> writeChoice(slot.field().getEnumType(), (int) bits);
      case BOOL, UINT64, FIXED64 -> json.literal(spell(slot.type(), bits));
      default -> json.number(integerOf(slot.type(), bits));
    }
  }

  private void writeChoice(EnumDescriptor choices, int number) {
    EnumValueDescriptor choice = choices.findValueByNumber(number);
    if (WellKnownType.isNull(choices)) {
      json.literal("null");
    } else if (choice == null) {
      json.number(number);
    } else {
      json.string(choice.getName());
    }
  }

  private static String spell(FieldDescriptor.Type type, long bits) {
    return switch (type) {
      case BOOL -> String.valueOf(bits != 0);
      case UINT64, FIXED64 -> Long.toUnsignedString(bits);
      default -> Long.toString(integerOf(type, bits));
    };
  }

  private static long integerOf(FieldDescriptor.Type type, long bits) {
    return switch (type) {
      case INT32, SFIXED32 -> (int) bits;
      case UINT32, FIXED32 -> Integer.toUnsignedLong((int) bits);
      case SINT32 -> CodedInputStream.decodeZigZag32((int) bits);
      case SINT64 -> CodedInputStream.decodeZigZag64(bits);
      default -> bits;
    };
  }

  /** A message's whole numbers, by slot. */
  private long[] numbersOf(MessageLayout layout, int from, int to) throws UndecodableException {
    long[] numbers = new long[layout.slots().length];
    for (int place = from; place < to; place++) {
      Slot slot = layout.slots()[places.slotAt(place)];
      if (!places.hasLength(place)) {
        numbers[places.slotAt(place)] = integerOf(slot.type(), numberAt(slot, place, place + 1));
      }
    }
    return numbers;
  }

  /** Of a field that occurs twice, the last counts. */
  private long numberAt(Slot slot, int from, int to) throws UndecodableException {
    if (from == to) {
      return 0;
    }
    places.seek(to - 1);
    return input.readNumber(slot.wireType());
  }

  private byte[] bytesAt(int from, int to) throws UndecodableException {
    if (from == to) {
      return EMPTY;
    }
    places.seek(to - 1);
    return input.readBytes();
  }

  private byte[] utf8At(Slot slot, int from, int to) throws UndecodableException {
    byte[] bytes = bytesAt(from, to);
    if (!Utf8.isWellFormed(bytes)) {
      throw new UndecodableException("the field " + slot.field().getFullName() + " is not UTF-8");
    }
    return bytes;
  }
}
