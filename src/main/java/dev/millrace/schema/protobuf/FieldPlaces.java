package dev.millrace.schema.protobuf;

import com.google.protobuf.WireFormat;
import dev.millrace.schema.UndecodableException;
import dev.millrace.schema.protobuf.MessageLayouts.MessageLayout;
import dev.millrace.schema.protobuf.MessageLayouts.Slot;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Where the fields of the messages that are being decoded lie in their payload, as a stack. A
 * message's places are in order of field, and each field's in the payload's order.
 */
final class FieldPlaces {
  private record Choice(int slot, int since) {}

  private final ProtobufInput input;

  /** The slot's index in the high half, then the value's position, then whether it has a length. */
  private long[] places = new long[32];

  private int size;

  FieldPlaces(ProtobufInput input) {
    this.input = input;
  }

  int size() {
    return size;
  }

  void truncate(int newSize) {
    size = newSize;
  }

  int slotAt(int place) {
    return (int) (places[place] >>> Integer.SIZE);
  }

  boolean hasLength(int place) {
    return (places[place] & 1) != 0;
  }

  void seek(int place) {
    input.seek(positionAt(place));
  }

  /** The end of the places from {@code from} on that belong to the slot. */
  int endOf(int slot, int from, int to) {
    int end = from;
    while (end < to && slotAt(end) == slot) {
      end++;
    }
    return end;
  }

  /** Adds the fields of the message that takes the rest of the input. */
  void pushRest(MessageLayout layout) throws UndecodableException {
    int start = size;
    scan(layout);
    settle(layout, start);
  }

  /** Adds the fields of the message at these places. One that occurs twice is the two merged. */
  void push(MessageLayout layout, int from, int to) throws UndecodableException {
    int start = size;
    for (int place = from; place < to; place++) {
      seek(place);
      input.enter();
      scan(layout);
    }
    settle(layout, start);
  }

  private void scan(MessageLayout layout) throws UndecodableException {
    while (input.at < input.end) {
      int tag = input.readTag();
      int wireType = WireFormat.getTagWireType(tag);
      int index = layout.indexOf(WireFormat.getTagFieldNumber(tag));
      if (index >= 0) {
        Slot slot = layout.slots()[index];
        boolean hasLength = wireType == WireFormat.WIRETYPE_LENGTH_DELIMITED;
        if (wireType != slot.wireType() && !(hasLength && slot.isRepeated())) {
          throw new UndecodableException(
              "the field " + slot.field().getFullName() + " holds a value of another type");
        }
        if (size == places.length) {
          places = Arrays.copyOf(places, 2 * size);
        }
        places[size++] =
            ((long) index << Integer.SIZE) | ((long) input.at << 1) | (hasLength ? 1 : 0);
      }
      input.skip(wireType);
    }
  }

  private void settle(MessageLayout layout, int start) {
    boolean isSorted = true;
    int inOneofs = 0;
    for (int place = start; place < size; place++) {
      isSorted &= place == start || places[place - 1] < places[place];
      inOneofs += layout.slots()[slotAt(place)].oneof() < 0 ? 0 : 1;
    }
    if (inOneofs > 1) {
      dropReplaced(layout, start);
    }
    if (!isSorted) {
      Arrays.sort(places, start, size);
    }
  }

  /** A oneof's field replaces whatever other of its fields came before. */
  private void dropReplaced(MessageLayout layout, int start) {
    Map<Integer, Choice> choices = new HashMap<>();
    for (int place = start; place < size; place++) {
      choices.merge(
          layout.slots()[slotAt(place)].oneof(),
          new Choice(slotAt(place), place),
          (old, next) -> old.slot() == next.slot() ? old : next);
    }
    int kept = start;
    for (int place = start; place < size; place++) {
      int oneof = layout.slots()[slotAt(place)].oneof();
      if (oneof < 0 || place >= Objects.requireNonNull(choices.get(oneof)).since()) {
        places[kept++] = places[place];
      }
    }
    size = kept;
  }

  private int positionAt(int place) {
    return (int) places[place] >>> 1;
  }
}
