package dev.millrace.bus;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.type.TypeFactory;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.millrace.bus.WireSamples.Sample;
import dev.millrace.cluster.peer.Handshake;
import dev.millrace.model.Payload;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/**
 * Pins the bytes of every message between nodes. Each is listed with the names of its components,
 * which are not sent, so that swapping two of one type shows too.
 *
 * <p>After a rename, or for a new message, copy the file that the failure names over the pinned
 * one. A change to existing bytes or ids needs a new protocol version.
 */
class WireMessagesTest {
  private static final Path PINNED = Path.of("src/test/resources/wire/messages.txt");
  private static final Path ACTUAL = Path.of("target/wire-messages.txt");
  private static final List<Class<?>> REQUESTS =
      new ClassFileImporter()
              .withImportOption(location -> !location.contains("test-classes"))
              .importPackages("dev.millrace")
              .stream()
              .filter(type -> !type.isInterface() && type.isAssignableTo(Request.class))
              .<Class<?>>map(JavaClass::reflect)
              .sorted(Comparator.comparingInt(WireIds::of))
              .toList();

  private final List<String> lines = new ArrayList<>();
  private final Set<Class<?>> choices = new LinkedHashSet<>();

  @Test
  void everyRequestHasAnIdOfItsOwn() {
    assertThat(REQUESTS.stream().map(WireIds::of)).isNotEmpty().doesNotHaveDuplicates();
  }

  @Test
  void everyMessageHasItsPinnedBytes() throws Exception {
    for (Class<?> request : REQUESTS) {
      addValue("request " + WireIds.of(request), request);
      addResponse(request);
    }
    addValue("handshake", Class.forName(Handshake.class.getName() + "$Addressed"));
    addValue("handshake response", Class.forName(Handshake.class.getName() + "Response"));
    for (int i = 0; i < choices.size(); i++) {
      addMembers(List.copyOf(choices).get(i));
    }

    Files.write(ACTUAL, lines);
    assertThat(ACTUAL).hasSameTextualContentAs(PINNED);
  }

  private void addValue(String title, Class<?> type) throws Exception {
    addValue(title, type, type);
  }

  private void addValue(String title, Class<?> type, Class<?> readAs) throws Exception {
    Sample sample = new WireSamples(choices).of(TypeFactory.defaultInstance().constructType(type));
    Encoded encoded = Encoded.of(sample.value(), WireCodec::write);
    Object decoded = WireCodec.decode(encoded.body(), encoded.attached(), readAs);
    assertThat(Encoded.of(decoded, WireCodec::write).hex()).as(title).isEqualTo(encoded.hex());
    lines.addAll(
        List.of(title + " " + type.getSimpleName(), "  " + sample.text(), "  " + encoded.hex()));
  }

  private void addResponse(Class<?> request) throws Exception {
    Sample sample = new WireSamples(choices).of(WireCodec.responseTypeOf(request));
    Writer writer =
        (value, body, payloads) -> WireCodec.writeResponse(request, value, body, payloads);
    Encoded encoded = Encoded.of(sample.value(), writer);
    Object decoded = WireCodec.decodeResponse(request, encoded.body(), encoded.attached());
    assertThat(Encoded.of(decoded, writer).hex())
        .as("the response to " + request)
        .isEqualTo(encoded.hex());
    lines.addAll(
        List.of("response " + WireIds.of(request), "  " + sample.text(), "  " + encoded.hex()));
  }

  private void addMembers(Class<?> choice) throws Exception {
    List<Integer> ids = new ArrayList<>();
    if (choice.isEnum()) {
      lines.add("enum " + choice.getSimpleName());
      for (Object constant : choice.getEnumConstants()) {
        ids.add(WireIds.of((Enum<?>) constant));
        byte[] bytes = WireCodec.encode(constant);
        assertThat(WireCodec.decode(ByteBuffer.wrap(bytes), choice)).isSameAs(constant);
        lines.add("  " + ((Enum<?>) constant).name() + " " + HexFormat.of().formatHex(bytes));
      }
    } else {
      ids.addAll(Arrays.stream(choice.getPermittedSubclasses()).map(WireIds::of).toList());
      for (Class<?> variant : WireSamples.variantsOf(choice)) {
        addValue("variant of " + choice.getSimpleName(), variant, choice);
      }
    }
    assertThat(ids).as("the ids in " + choice).doesNotHaveDuplicates();
  }

  private interface Writer {
    void write(Object value, OutputStream body, List<Payload> payloads) throws IOException;
  }

  private record Encoded(ByteBuffer body, ByteBuf attached) {
    static Encoded of(Object value, Writer writer) throws IOException {
      var body = new ByteArrayOutputStream();
      List<Payload> payloads = new ArrayList<>();
      writer.write(value, body, payloads);
      byte[] attached = new EncodedEnvelope(Unpooled.EMPTY_BUFFER, payloads).toByteArray();
      return new Encoded(ByteBuffer.wrap(body.toByteArray()), Unpooled.wrappedBuffer(attached));
    }

    String hex() {
      return ByteBufUtil.hexDump(Unpooled.wrappedBuffer(body))
          + (attached.isReadable() ? " + " + ByteBufUtil.hexDump(attached) : "");
    }
  }
}
