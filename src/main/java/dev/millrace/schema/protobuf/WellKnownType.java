package dev.millrace.schema.protobuf;

import com.google.common.collect.ImmutableSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumDescriptor;
import java.util.List;

/** The messages whose JSON is something else than an object of their fields. */
enum WellKnownType {
  NONE(""),
  TIMESTAMP("google/protobuf/timestamp.proto", "google.protobuf.Timestamp"),
  DURATION("google/protobuf/duration.proto", "google.protobuf.Duration"),
  DATE("google/type/date.proto", "google.type.Date"),
  TIME_OF_DAY("google/type/timeofday.proto", "google.type.TimeOfDay"),
  TEXT_DECIMAL("google/type/decimal.proto", "google.type.Decimal"),
  BINARY_DECIMAL("confluent/type/decimal.proto", "confluent.type.Decimal"),
  VALUE("google/protobuf/struct.proto", "google.protobuf.Value"),
  /** Stands for its one field. */
  COLLECTION("google/protobuf/struct.proto", "google.protobuf.Struct", "google.protobuf.ListValue"),
  /** Likewise. */
  WRAPPER(
      "google/protobuf/wrappers.proto",
      "google.protobuf.DoubleValue",
      "google.protobuf.FloatValue",
      "google.protobuf.Int64Value",
      "google.protobuf.UInt64Value",
      "google.protobuf.Int32Value",
      "google.protobuf.UInt32Value",
      "google.protobuf.BoolValue",
      "google.protobuf.StringValue",
      "google.protobuf.BytesValue");

  private final String file;
  private final ImmutableSet<String> names;

  WellKnownType(String file, String... names) {
    this.file = file;
    this.names = ImmutableSet.copyOf(names);
  }

  /** A schema's own message of such a name counts only if it has the same fields. */
  static WellKnownType of(Descriptor message) {
    for (WellKnownType type : values()) {
      if (type.names.contains(message.getFullName())
          && shapeOf(message)
              .equals(
                  shapeOf(
                      BuiltInFiles.require(type.file).findMessageTypeByName(message.getName())))) {
        return type;
      }
    }
    return NONE;
  }

  static boolean isNull(EnumDescriptor choices) {
    return choices.getFullName().equals("google.protobuf.NullValue");
  }

  private static List<String> shapeOf(Descriptor message) {
    return message.getFields().stream()
        .map(
            it ->
                List.of(
                        it.getNumber(),
                        it.getType(),
                        it.toProto().getTypeName(),
                        it.isRepeated(),
                        it.hasPresence())
                    .toString())
        .toList();
  }
}
