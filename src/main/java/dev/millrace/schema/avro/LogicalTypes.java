package dev.millrace.schema.avro;

import dev.millrace.json.JsonValue;
import dev.millrace.schema.Scalars;
import dev.millrace.schema.UndecodableException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes.Decimal;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Avro's logical types. As its specification asks, one that is declared wrongly is ignored. */
final class LogicalTypes {
  private static final int MAX_DECIMAL_BYTES = 800;
  private static final int MAX_SCALE = 2000;
  private static final int UUID_BYTES = 16;
  private static final int DURATION_BYTES = 12;
  private static final Pattern DURATION =
      Pattern.compile("P(?:(\\d{1,10})M)?(?:(\\d{1,10})D)?(?:T(\\d{1,7}(?:\\.\\d{1,3})?)S)?");

  private LogicalTypes() {}

  /** Null if the schema has none that changes its JSON. */
  static @Nullable AvroType of(Schema schema) {
    LogicalType logical = schema.getLogicalType();
    if (logical instanceof Decimal decimal && decimal.getScale() <= MAX_SCALE) {
      return decimal(decimal, schema.getType() == Schema.Type.FIXED ? schema.getFixedSize() : -1);
    }
    return switch (logical == null ? "" : logical.getName()) {
      case "big-decimal" -> bigDecimal();
      case "uuid" -> schema.getType() == Schema.Type.FIXED ? uuid() : null;
      case "duration" -> duration();
      default -> TimeTypes.of(schema);
    };
  }

  /** {@code size} is negative unless it is fixed. */
  private static AvroType decimal(Decimal type, int size) {
    return new AvroType(
        in ->
            in.json.literal(plain(size < 0 ? in.readBytes() : in.readFixed(size), type.getScale())),
        (value, out) -> {
          BigDecimal given = Scalars.decimal(value).stripTrailingZeros();
          if (given.scale() > type.getScale()
              || given.setScale(type.getScale()).precision() > type.getPrecision()) {
            throw value.refuse(
                "must have at most %d digits, of which %d after the point"
                    .formatted(type.getPrecision(), type.getScale()));
          }
          byte[] bytes = given.setScale(type.getScale()).unscaledValue().toByteArray();
          if (size < 0) {
            out.binary.writeBytes(bytes);
          } else {
            byte[] sign = new byte[size - bytes.length];
            Arrays.fill(sign, (byte) (given.signum() < 0 ? -1 : 0));
            out.binary.writeFixed(sign);
            out.binary.writeFixed(bytes);
          }
        });
  }

  /** Bytes that hold the digits as bytes, and then the scale. */
  private static AvroType bigDecimal() {
    var contents =
        new AvroType(
            in -> in.json.literal(plain(in.readBytes(), in.binary.readInt())),
            (value, out) -> {
              BigDecimal number = Scalars.decimal(value);
              out.binary.writeBytes(number.unscaledValue().toByteArray());
              out.binary.writeInt(number.scale());
            });
    return new AvroType(
        in -> {
          byte[] bytes = in.readBytes();
          in.json.encoded(AvroInput.decode(bytes, 0, bytes.length, contents));
        },
        (value, out) -> out.binary.writeBytes(AvroOutput.writeWhole(contents, value)));
  }

  private static String plain(byte[] unscaled, int scale) throws UndecodableException {
    if (unscaled.length == 0
        || unscaled.length > MAX_DECIMAL_BYTES
        || Math.abs((long) scale) > MAX_SCALE) {
      throw new UndecodableException(
          "a decimal has %d bytes and a scale of %d".formatted(unscaled.length, scale));
    }
    return new BigDecimal(new BigInteger(unscaled), scale).toPlainString();
  }

  private static AvroType uuid() {
    return new AvroType(
        in -> {
          ByteBuffer bytes = ByteBuffer.wrap(in.readFixed(UUID_BYTES));
          in.json.string(new UUID(bytes.getLong(), bytes.getLong()).toString());
        },
        (value, out) -> {
          if (!value.string().matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")) {
            throw value.refuse("must be a UUID");
          }
          UUID id = UUID.fromString(value.string());
          out.binary.writeFixed(
              ByteBuffer.allocate(UUID_BYTES)
                  .putLong(id.getMostSignificantBits())
                  .putLong(id.getLeastSignificantBits())
                  .array());
        });
  }

  /** Months, days and milliseconds, each unsigned and little-endian. */
  private static AvroType duration() {
    return new AvroType(
        in -> {
          ByteBuffer parts =
              ByteBuffer.wrap(in.readFixed(DURATION_BYTES)).order(ByteOrder.LITTLE_ENDIAN);
          in.json.string(
              String.format(
                  Locale.ROOT,
                  "P%dM%dDT%sS",
                  Integer.toUnsignedLong(parts.getInt()),
                  Integer.toUnsignedLong(parts.getInt()),
                  BigDecimal.valueOf(Integer.toUnsignedLong(parts.getInt()), 3)
                      .stripTrailingZeros()
                      .toPlainString()));
        },
        (value, out) -> {
          Matcher given = DURATION.matcher(value.string());
          if (!given.matches()) {
            throw notDuration(value);
          }
          ByteBuffer parts = ByteBuffer.allocate(DURATION_BYTES).order(ByteOrder.LITTLE_ENDIAN);
          for (int group = 1; group <= 3; group++) {
            String part = given.group(group);
            long count =
                part == null
                    ? 0
                    : new BigDecimal(part).movePointRight(group == 3 ? 3 : 0).longValue();
            if (count >>> Integer.SIZE != 0) {
              throw notDuration(value);
            }
            parts.putInt((int) count);
          }
          out.binary.writeFixed(parts.array());
        });
  }

  private static RuntimeException notDuration(JsonValue value) {
    return value.refuse("must be months, days and seconds, such as P1M2DT3.5S");
  }
}
