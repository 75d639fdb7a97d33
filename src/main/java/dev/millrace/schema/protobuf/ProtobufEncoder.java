package dev.millrace.schema.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.UnsignedLong;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import com.google.protobuf.Value;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.RecordJson;
import dev.millrace.model.BrokerException;
import dev.millrace.schema.Scalars;
import dev.millrace.schema.protobuf.MessageLayouts.MessageLayout;
import dev.millrace.schema.protobuf.MessageLayouts.Slot;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns JSON into a message, or refuses it. It takes what {@link ProtobufDecoder} gives. */
record ProtobufEncoder(MessageLayouts layouts) {
  private static final BigInteger MAX_UINT64 = UnsignedLong.MAX_VALUE.bigIntegerValue();

  Message encode(JsonValue value, Descriptor type) {
    MessageLayout layout = layouts.of(type);
    DynamicMessage.Builder message = DynamicMessage.newBuilder(type);
    switch (layout.form()) {
      case NONE -> setFields(message, layout, value);
      case WRAPPER, COLLECTION -> set(message, type.findFieldByNumber(1), value);
      case VALUE -> set(message, type.findFieldByNumber(kindOf(value)), value);
      default -> {
        if (value.isObject()) {
          setFields(message, layout, value);
        } else {
          List<?> parts = partsOf(layout, value);
          for (int index = 0; index < parts.size(); index++) {
            message.setField(layout.slots()[index].field(), parts.get(index));
          }
        }
      }
    }
    return message.buildPartial();
  }

  /** The fields of a decimal or a time. */
  private static List<?> partsOf(MessageLayout layout, JsonValue value) {
    if (layout.form() == WellKnownType.TEXT_DECIMAL) {
      return List.of(Scalars.decimal(value).toPlainString());
    }
    if (layout.form() == WellKnownType.BINARY_DECIMAL) {
      BigDecimal given = Scalars.decimal(value);
      BigDecimal number = given.setScale(Math.max(0, given.scale()));
      return List.of(
          ByteString.copyFrom(number.unscaledValue().toByteArray()),
          number.precision(),
          number.scale());
    }
    List<Object> parts = new ArrayList<>();
    for (long part : ProtobufTimes.parse(layout.form(), value)) {
      if (layout.slots()[parts.size()].type() == FieldDescriptor.Type.INT64) {
        parts.add(part);
      } else {
        parts.add((int) part);
      }
    }
    return parts;
  }

  private static int kindOf(JsonValue value) {
    if (value.isObject() || value.isArray()) {
      return value.isObject() ? Value.STRUCT_VALUE_FIELD_NUMBER : Value.LIST_VALUE_FIELD_NUMBER;
    }
    if (value.isNumber() || value.isString()) {
      return value.isNumber() ? Value.NUMBER_VALUE_FIELD_NUMBER : Value.STRING_VALUE_FIELD_NUMBER;
    }
    return value.isNull() ? Value.NULL_VALUE_FIELD_NUMBER : Value.BOOL_VALUE_FIELD_NUMBER;
  }

  private void setFields(DynamicMessage.Builder message, MessageLayout layout, JsonValue object) {
    JsonFields given = object.fields();
    Map<Object, String> taken = new HashMap<>();
    given
        .all()
        .forEach(
            (name, value) -> {
              FieldDescriptor field = layout.byName().get(name);
              if (field == null) {
                throw object.refuse(
                    "has an unknown field %s; it can have %s"
                        .formatted(
                            JsonValue.quote(name),
                            Stream.of(layout.slots())
                                .map(Slot::name)
                                .collect(Collectors.joining(", "))));
              }
              if (value.isNull() && !holdsNull(field)) {
                return;
              }
              OneofDescriptor oneof = field.getRealContainingOneof();
              String rival = taken.put(oneof == null ? field : oneof, name);
              if (rival != null) {
                throw object.refuse(
                    "can have only one of %s and %s"
                        .formatted(JsonValue.quote(rival), JsonValue.quote(name)));
              }
              set(message, field, value);
            });
    for (int index : layout.expected()) {
      FieldDescriptor field = layout.slots()[index].field();
      if (field.isRequired() && !message.hasField(field)) {
        throw object.refuse("needs the field " + JsonValue.quote(field.getName()));
      }
    }
  }

  private boolean holdsNull(FieldDescriptor field) {
    return !field.isRepeated()
        && switch (field.getType()) {
          case MESSAGE -> layouts.of(field.getMessageType()).form() == WellKnownType.VALUE;
          case ENUM -> WellKnownType.isNull(field.getEnumType());
          default -> false;
        };
  }

  private void set(DynamicMessage.Builder message, FieldDescriptor field, JsonValue value) {
    if (field.isMapField()) {
      message.setField(field, entriesOf(field.getMessageType(), value));
    } else if (field.isRepeated()) {
      message.setField(field, value.items().stream().map(item -> valueOf(field, item)).toList());
    } else {
      message.setField(field, valueOf(field, value));
    }
  }

  private List<Message> entriesOf(Descriptor entry, JsonValue map) {
    FieldDescriptor keyField = entry.findFieldByNumber(1);
    FieldDescriptor valueField = entry.findFieldByNumber(2);
    Map<Object, Message> entries = new LinkedHashMap<>();
    map.fields()
        .all()
        .forEach(
            (name, value) -> {
              Object key = keyOf(keyField, name, value);
              DynamicMessage.Builder pair =
                  DynamicMessage.newBuilder(entry).setField(keyField, key);
              if (entries.put(
                      key, pair.setField(valueField, valueOf(valueField, value)).buildPartial())
                  != null) {
                throw value.refuse("has the same key as another entry");
              }
            });
    return List.copyOf(entries.values());
  }

  private Object keyOf(FieldDescriptor field, String name, JsonValue value) {
    if (field.getType() == FieldDescriptor.Type.STRING) {
      return name;
    }
    try {
      return valueOf(field, JsonValue.parse(name.getBytes(UTF_8), ""));
    } catch (BrokerException wrong) {
      throw value.refuse(
          "needs a key of the type " + Declarations.keywordOf(field.getType().toProto()));
    }
  }

  private Object valueOf(FieldDescriptor field, JsonValue value) {
    return switch (field.getType()) {
      case DOUBLE -> Double.valueOf(Scalars.toDouble(value));
      case FLOAT -> Float.valueOf(Scalars.toFloat(value));
      case INT32, SINT32, SFIXED32 ->
          Integer.valueOf((int) Scalars.integer(value, Integer.MIN_VALUE, Integer.MAX_VALUE));
      case UINT32, FIXED32 ->
          Integer.valueOf((int) Scalars.integer(value, 0, Integer.toUnsignedLong(-1)));
      case INT64, SINT64, SFIXED64 ->
          Long.valueOf(Scalars.integer(value, Long.MIN_VALUE, Long.MAX_VALUE));
      case UINT64, FIXED64 ->
          Long.valueOf(Scalars.integer(value, BigInteger.ZERO, MAX_UINT64).longValue());
      case BOOL -> Boolean.valueOf(value.bool());
      case STRING -> value.string();
      case BYTES -> ByteString.copyFrom(RecordJson.decodeBase64(value));
      case ENUM -> choiceOf(field.getEnumType(), value);
      case MESSAGE, GROUP -> encode(value, field.getMessageType());
    };
  }

  /** An enum of proto3 holds any number. */
  private static EnumValueDescriptor choiceOf(EnumDescriptor choices, JsonValue value) {
    EnumValueDescriptor choice = null;
    if (value.isNumber()) {
      int number = (int) Scalars.integer(value, Integer.MIN_VALUE, Integer.MAX_VALUE);
      choice =
          choices.isClosed()
              ? choices.findValueByNumber(number)
              : choices.findValueByNumberCreatingIfUnknown(number);
    } else if (value.isString()) {
      choice = choices.findValueByName(value.string());
    } else if (value.isNull() && WellKnownType.isNull(choices)) {
      choice = choices.getValues().get(0);
    }
    if (choice == null) {
      String names =
          choices.getValues().stream()
              .map(EnumValueDescriptor::getName)
              .collect(Collectors.joining(", "));
      throw value.refuse("must be one of " + JsonValue.quote(names));
    }
    return choice;
  }
}
