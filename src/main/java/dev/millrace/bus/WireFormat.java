package dev.millrace.bus;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.bus.Envelope.Answer;
import dev.millrace.bus.Envelope.Letter;
import dev.millrace.bus.Envelope.Question;
import dev.millrace.bus.Envelope.Refused;
import dev.millrace.model.ErrorCode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/**
 * An envelope as CBOR. Values are maps keyed by component name and unknown names are ignored, so a
 * release can add to a message without a new version.
 *
 * <pre>
 * [version, sender, letter...]
 * letter: ["?", id, request type, request] or ["=", id, request type, answer] or ["!", id, code, message]
 * </pre>
 */
final class WireFormat {
  private static final int VERSION = 1;
  private static final String ROOT_PACKAGE = "dev.millrace.";
  private static final ObjectMapper CBOR = WireTypes.mapper();

  private WireFormat() {}

  /** Releases the counted bytes in the envelope. */
  static byte[] encode(Envelope envelope) {
    var bytes = new ByteArrayOutputStream();
    try (JsonGenerator out = CBOR.createGenerator(bytes)) {
      out.writeStartArray();
      out.writeNumber(VERSION);
      CBOR.writeValue(out, envelope.from());
      for (Letter letter : envelope.letters()) {
        write(letter, out);
      }
      out.writeEndArray();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  static Envelope decode(byte[] bytes) {
    try (JsonParser in = CBOR.createParser(bytes)) {
      in.nextToken();
      int version = in.nextIntValue(0);
      if (version != VERSION) {
        throw new IOException("A bus message has version " + version + ", not " + VERSION);
      }
      in.nextToken();
      Address from = CBOR.readValue(in, Address.class);
      List<Letter> letters = new ArrayList<>();
      while (in.nextToken() == JsonToken.START_ARRAY) {
        letters.add(read(in));
        in.nextToken();
      }
      return new Envelope(from, letters);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void write(Letter letter, JsonGenerator out) throws IOException {
    if (letter instanceof Question question) {
      startLetter(out, "?", letter, nameOf(question.request().getClass()));
      CBOR.writeValue(out, question.request());
    } else if (letter instanceof Answer answer) {
      startLetter(out, "=", letter, nameOf(answer.requestType()));
      CBOR.writerFor(answerType(answer.requestType())).writeValue(out, answer.value());
    } else if (letter instanceof Refused refused) {
      startLetter(out, "!", letter, refused.code().name());
      out.writeString(refused.message());
    }
    out.writeEndArray();
  }

  private static void startLetter(JsonGenerator out, String kind, Letter letter, String subject)
      throws IOException {
    out.writeStartArray();
    out.writeString(kind);
    out.writeNumber(letter.id());
    out.writeString(subject);
  }

  private static Letter read(JsonParser in) throws IOException {
    String kind = in.nextTextValue();
    long id = in.nextLongValue(0);
    String subject = in.nextTextValue();
    in.nextToken();
    if (kind.equals("!")) {
      return new Refused(id, ErrorCode.valueOf(subject), in.getText());
    }
    Class<?> type = requestType(subject);
    return kind.equals("?")
        ? new Question(id, (Request<?>) CBOR.readValue(in, type))
        : new Answer(id, type, CBOR.readValue(in, answerType(type)));
  }

  private static String nameOf(Class<?> requestType) {
    return requestType.getName().substring(ROOT_PACKAGE.length());
  }

  /** Only our own request records can be named from the wire. */
  private static Class<?> requestType(String name) throws IOException {
    try {
      Class<?> type = Class.forName(ROOT_PACKAGE + name, false, WireFormat.class.getClassLoader());
      if (type.isRecord() && Request.class.isAssignableFrom(type)) {
        return type;
      }
    } catch (ClassNotFoundException e) {
      throw new IOException("Unknown request " + name, e);
    }
    throw new IOException(name + " is not a request");
  }

  private static JavaType answerType(Class<?> requestType) {
    return CBOR.constructType(requestType).findTypeParameters(Request.class)[0];
  }
}
