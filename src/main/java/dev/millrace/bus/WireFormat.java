package dev.millrace.bus;

import static dev.millrace.bus.WireValues.CBOR;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import dev.millrace.bus.Envelope.Call;
import dev.millrace.bus.Envelope.ErrorResponse;
import dev.millrace.bus.Envelope.Message;
import dev.millrace.bus.Envelope.Response;
import dev.millrace.model.ErrorCode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * An envelope as a sequence of CBOR values. Records are maps keyed by component name, and unknown
 * names are ignored, so a release can add to a message without a new version.
 *
 * <pre>
 * version, sender, lane, letter...
 * letter: ["?", id, request type, request] or ["=", id, request type, answer] or ["!", id, code, message]
 * </pre>
 */
public final class WireFormat {
  private static final int VERSION = 1;
  private static final String ROOT_PACKAGE = "dev.millrace.";

  /** Bounded by the number of request types that there are. */
  private static final Map<String, Kind> KINDS = new ConcurrentHashMap<>();

  private record Kind(
      Class<?> type, ObjectReader question, ObjectReader answer, ObjectWriter answerWriter) {}

  private WireFormat() {}

  /** Returns {@code head} followed by the envelope. Releases the counted bytes in the envelope. */
  public static byte[] encode(byte[] head, Envelope envelope) {
    var bytes = new GatheringOutputStream();
    bytes.write(head, 0, head.length);
    try {
      try (JsonGenerator out = CBOR.createGenerator(bytes)) {
        out.writeNumber(VERSION);
        CBOR.writeValue(out, envelope.from());
        out.writeString(envelope.transport().name());
      }
      for (Message message : envelope.messages()) {
        writeOrRefuse(message, bytes);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.join();
  }

  /** The records in the envelope are views of {@code bytes}. */
  public static Envelope decode(byte[] bytes, int from) {
    try (JsonParser in = CBOR.createParser(bytes, from, bytes.length - from)) {
      int version = in.nextIntValue(0);
      if (version != VERSION) {
        throw new IOException("it has version " + version + ", not " + VERSION);
      }
      in.nextToken();
      Address sender = CBOR.readValue(in, Address.class);
      Transport transport = Transport.valueOf(in.nextTextValue());
      List<Message> messages = new ArrayList<>();
      while (in.nextToken() == JsonToken.START_ARRAY) {
        messages.add(read(in));
        in.nextToken();
      }
      return new Envelope(sender, transport, messages);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** An answer's records are read from their file only now, and that can fail for it alone. */
  private static void writeOrRefuse(Message message, GatheringOutputStream bytes)
      throws IOException {
    int mark = bytes.mark();
    try {
      write(message, bytes);
    } catch (IOException e) {
      if (!(message instanceof Response)) {
        throw e;
      }
      bytes.rewindTo(mark);
      String reason = "The answer could not be sent: " + e.getMessage();
      write(new ErrorResponse(message.id(), ErrorCode.KAFKA_STORAGE_ERROR, reason), bytes);
    }
  }

  private static void write(Message message, GatheringOutputStream bytes) throws IOException {
    try (JsonGenerator out = CBOR.createGenerator(bytes)) {
      if (message instanceof Call question) {
        startLetter(out, "?", message, nameOf(question.request().getClass()));
        CBOR.writeValue(out, question.request());
      } else if (message instanceof Response answer) {
        String name = nameOf(answer.requestType());
        startLetter(out, "=", message, name);
        kind(name).answerWriter().writeValue(out, answer.value());
      } else if (message instanceof ErrorResponse refused) {
        startLetter(out, "!", message, refused.code().name());
        out.writeString(refused.message());
      }
      out.writeEndArray();
    }
  }

  private static void startLetter(JsonGenerator out, String sign, Message message, String subject)
      throws IOException {
    out.writeStartArray();
    out.writeString(sign);
    out.writeNumber(message.id());
    out.writeString(subject);
  }

  private static Message read(JsonParser in) throws IOException {
    String sign = in.nextTextValue();
    long id = in.nextLongValue(0);
    String subject = in.nextTextValue();
    in.nextToken();
    if (sign.equals("!")) {
      return new ErrorResponse(id, codeNamed(subject), in.getText());
    }
    Kind kind = kind(subject);
    return sign.equals("?")
        ? new Call(id, kind.question().readValue(in))
        : new Response(id, kind.type(), kind.answer().readValue(in));
  }

  private static ErrorCode codeNamed(String name) {
    try {
      return ErrorCode.valueOf(name);
    } catch (IllegalArgumentException fromALaterRelease) {
      return ErrorCode.UNKNOWN_SERVER_ERROR;
    }
  }

  private static String nameOf(Class<?> requestType) {
    return requestType.getName().substring(ROOT_PACKAGE.length());
  }

  private static Kind kind(String name) throws IOException {
    Kind kind = KINDS.get(name);
    if (kind == null) {
      Class<?> type = requestType(name);
      JavaType answer = CBOR.constructType(type).findTypeParameters(Request.class)[0];
      kind = new Kind(type, CBOR.readerFor(type), CBOR.readerFor(answer), CBOR.writerFor(answer));
      KINDS.put(name, kind);
    }
    return kind;
  }

  /** Only our own request records can be named from the wire. */
  private static Class<?> requestType(String name) throws IOException {
    try {
      Class<?> type = Class.forName(ROOT_PACKAGE + name, false, WireFormat.class.getClassLoader());
      if (type.isRecord() && Request.class.isAssignableFrom(type)) {
        return type;
      }
    } catch (ClassNotFoundException e) {
      throw new IOException("the request " + name + " is unknown", e);
    }
    throw new IOException(name + " is not a request");
  }
}
