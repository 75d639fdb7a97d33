package dev.millrace.schema.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import dev.millrace.json.JsonValue;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaType;
import dev.millrace.schema.UndecodableException;
import dev.millrace.schema.parse.SchemaParser;
import java.io.IOException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;

/** Short ways to a parsed schema. In JSON, single quotes stand for double ones. */
final class Protos {
  static final String PROTO3 = "syntax = 'proto3'; ";

  private Protos() {}

  static ParsedSchema parse(String text, SchemaSource.Import... imports) {
    return SchemaParser.parse(new SchemaSource(SchemaType.PROTOBUF, text, List.of(imports)), true);
  }

  static String base64(FileDescriptorProto file) {
    return Base64.getEncoder().encodeToString(file.toByteArray());
  }

  static FileDescriptorProto descriptorOf(ParsedSchema schema) throws IOException {
    return FileDescriptorProto.parseFrom(Base64.getDecoder().decode(schema.serializedText()));
  }

  static String decode(ParsedSchema schema, String hex) throws UndecodableException {
    return new String(schema.decode(HexFormat.of().parseHex(hex.replace(" ", "")), 0).json(), UTF_8)
        .replace('"', '\'');
  }

  static String encode(ParsedSchema schema, String json, String message) {
    JsonValue value = JsonValue.parse(json.replace('\'', '"').getBytes(UTF_8), "value");
    return HexFormat.of().formatHex(schema.encode(value, message));
  }
}
