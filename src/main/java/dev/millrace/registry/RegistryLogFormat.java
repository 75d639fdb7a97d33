package dev.millrace.registry;

import static dev.millrace.model.FieldCodec.fromBytes;
import static dev.millrace.model.FieldCodec.fromLaterRelease;
import static dev.millrace.model.FieldCodec.readList;
import static dev.millrace.model.FieldCodec.readMap;
import static dev.millrace.model.FieldCodec.readOptional;
import static dev.millrace.model.FieldCodec.readOptionalText;
import static dev.millrace.model.FieldCodec.readText;
import static dev.millrace.model.FieldCodec.toBytes;
import static dev.millrace.model.FieldCodec.writeList;
import static dev.millrace.model.FieldCodec.writeMap;
import static dev.millrace.model.FieldCodec.writeOptional;
import static dev.millrace.model.FieldCodec.writeOptionalText;
import static dev.millrace.model.FieldCodec.writeText;
import static java.util.Objects.requireNonNull;

import dev.millrace.coordinator.CoordinatorRecordSerde;
import dev.millrace.model.FieldCodec;
import dev.millrace.record.RecordContents;
import dev.millrace.registry.RegistryRecord.NextIdRecord;
import dev.millrace.registry.RegistryRecord.SchemaRecord;
import dev.millrace.registry.RegistryRecord.SettingsRecord;
import dev.millrace.registry.RegistryRecord.VersionRecord;
import dev.millrace.schema.SchemaText;
import dev.millrace.schema.SchemaType;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of the registry's records, in the types of {@link FieldCodec}. A key begins with
 * its kind (1), and a value with its version (1).
 *
 * <pre>
 * kind        key                  value
 * 1 schema    id (4)               digest, optional: type, text, references, metadata, rule set
 * 2 version   subject, number (4)  id (4), whether it is soft-deleted (1)
 * 3 settings  subject              a map of texts
 * 4 next id                        id (8)
 * </pre>
 */
public final class RegistryLogFormat implements CoordinatorRecordSerde<RegistryRecord> {
  private static final int SCHEMA = 1;
  private static final int VERSION = 2;
  private static final int SETTINGS = 3;
  private static final int NEXT_ID = 4;
  private static final int FORMAT_VERSION = 0;

  @Override
  public RecordContents encode(RegistryRecord record, long nowMs) {
    byte[] value =
        isTombstone(record) ? null : toBytes(out -> write(out.writeByte(FORMAT_VERSION), record));
    return new RecordContents(nowMs, keyOf(record), value, List.of());
  }

  @Override
  public RegistryRecord decode(byte @Nullable [] key, byte @Nullable [] value) {
    return fromBytes(requireNonNull(key, "the record has no key"), in -> read(in, value));
  }

  @Override
  public Object compactionKey(RegistryRecord record) {
    return ByteBuffer.wrap(keyOf(record));
  }

  @Override
  public boolean isTombstone(RegistryRecord record) {
    return (record instanceof VersionRecord version && version.id() == VersionRecord.REMOVED)
        || (record instanceof SettingsRecord settings && settings.settings().isEmpty());
  }

  private static byte[] keyOf(RegistryRecord record) {
    return toBytes(
        out -> {
          if (record instanceof SchemaRecord schema) {
            out.writeByte(SCHEMA).writeInt(schema.id());
          } else if (record instanceof VersionRecord version) {
            writeText(out.writeByte(VERSION), version.subject());
            out.writeInt(version.number());
          } else if (record instanceof SettingsRecord settings) {
            writeText(out.writeByte(SETTINGS), settings.subject());
          } else {
            out.writeByte(NEXT_ID);
          }
        });
  }

  private static void write(ByteBuf out, RegistryRecord record) {
    if (record instanceof SchemaRecord schema) {
      writeText(out, schema.digest());
      writeOptional(out, schema.schema(), text -> writeSchema(out, text));
    } else if (record instanceof VersionRecord version) {
      out.writeInt(version.id()).writeBoolean(version.isDeleted());
    } else if (record instanceof SettingsRecord settings) {
      writeMap(
          out,
          new TreeMap<>(settings.settings()),
          key -> writeText(out, key),
          value -> writeText(out, value));
    } else {
      out.writeLong(((NextIdRecord) record).id());
    }
  }

  private static RegistryRecord read(ByteBuf key, byte @Nullable [] value) {
    int kind = key.readByte();
    switch (kind) {
      case SCHEMA -> {
        int id = key.readInt();
        return readValue(
            value,
            in -> new SchemaRecord(id, readText(in), readOptional(in, () -> readSchema(in))));
      }
      case VERSION -> {
        String subject = readText(key);
        int number = key.readInt();
        return value == null
            ? new VersionRecord(subject, number, VersionRecord.REMOVED, true)
            : readValue(
                value, in -> new VersionRecord(subject, number, in.readInt(), in.readBoolean()));
      }
      case SETTINGS -> {
        return new SettingsRecord(
            readText(key),
            value == null
                ? Map.of()
                : readValue(value, in -> readMap(in, () -> readText(in), () -> readText(in))));
      }
      case NEXT_ID -> {
        return readValue(value, in -> new NextIdRecord(in.readLong()));
      }
      default -> throw fromLaterRelease("key kind " + kind);
    }
  }

  private static <T> T readValue(byte @Nullable [] value, Function<ByteBuf, T> reader) {
    return fromBytes(
        requireNonNull(value, "the record has no value"),
        in -> {
          int version = in.readByte();
          if (version != FORMAT_VERSION) {
            throw fromLaterRelease("version " + version);
          }
          return reader.apply(in);
        });
  }

  private static void writeSchema(ByteBuf out, SchemaText schema) {
    writeText(out, schema.type().name());
    writeText(out, schema.text());
    writeList(
        out,
        schema.references(),
        reference -> {
          writeText(out, reference.name());
          writeText(out, reference.subject());
          out.writeInt(reference.version());
        });
    writeOptionalText(out, schema.metadata());
    writeOptionalText(out, schema.ruleSet());
  }

  private static SchemaText readSchema(ByteBuf in) {
    return new SchemaText(
        SchemaType.valueOf(readText(in)),
        readText(in),
        readList(in, () -> new SchemaText.Reference(readText(in), readText(in), in.readInt())),
        readOptionalText(in),
        readOptionalText(in));
  }
}
