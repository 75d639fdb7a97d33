package dev.millrace.bus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.bus.Envelope.EncodedCall;
import dev.millrace.bus.Envelope.EncodedResponse;
import dev.millrace.bus.Envelope.ErrorResponse;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Payload;
import dev.millrace.model.WireId;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WireFormatTest {
  /** One of each kind of value that messages are made of. */
  @WireId(9000)
  record Probe(
      UUID id, @Nullable Long maybe, ErrorCode code, Map<Integer, String> map, ByteBuf bytes)
      implements Request<List<Shape>> {}

  sealed interface Shape {
    @WireId(0)
    record Dot() implements Shape {}

    @WireId(1)
    record Line(boolean isLong) implements Shape {}
  }

  @WireId(9001)
  record ReadFile() implements Request<Payload> {}

  record Pair(long first, String second) {
    public boolean isOdd() {
      return first % 2 == 1;
    }

    public long getTwice() {
      return 2 * first;
    }
  }

  record RenamedPair(long zebra, String aardvark) {}

  private static final HexFormat HEX = HexFormat.of();
  private static final List<Shape> SHAPES = List.of(new Shape.Dot(), new Shape.Line(true));
  private static final ErrorResponse ERROR = new ErrorResponse(7, ErrorCode.INVALID_CONFIG, "no");

  private static final String HEADER = "02" + "0162" + "00000001" + "0161" + "01";
  private static final String CALL_BYTES =
      "00"
          + "0000000000000005"
          + "2328"
          + "0000001f"
          + "9f5000000000000000010000000000000002f6623837bf0362c3a9ff4104ff";
  private static final String RESPONSE_BYTES =
      "01" + "0000000000000006" + "2328" + "0000000e" + "829f61309fffff9f61319ff5ffff";
  private static final String ERROR_BYTES =
      "02" + "0000000000000007" + "0028" + "00000002" + "6e6f";
  private static final String VERSION_2 = HEADER + CALL_BYTES + RESPONSE_BYTES + ERROR_BYTES;

  @Test
  void version2IsWritten() {
    Envelope envelope =
        envelope(
            List.of(
                new Envelope.Call(5, probe(Unpooled.wrappedBuffer(new byte[] {4}))),
                new Envelope.Response(6, Probe.class, SHAPES),
                ERROR));

    assertThat(HEX.formatHex(WireFormat.encode("b", envelope))).isEqualTo(VERSION_2);
  }

  @Test
  void version2IsRead() throws IOException {
    Envelope envelope = WireFormat.decode(HEX.parseHex(VERSION_2));

    assertThat(WireFormat.receiverOf(HEX.parseHex(VERSION_2))).isEqualTo("b");
    assertThat(envelope.from()).isEqualTo(new Address(1, "a"));
    assertThat(envelope.transport()).isEqualTo(Transport.PEER);
    assertThat(envelope.messages())
        .extracting(Envelope.Message::correlationId)
        .containsExactly(5L, 6L, 7L);
    var call = (EncodedCall) envelope.messages().get(0);
    assertThat(call.requestId()).isEqualTo(9000);
    assertThat(WireCodec.decode(call.body(), Probe.class))
        .isEqualTo(probe(Unpooled.wrappedBuffer(new byte[] {4})));
    var response = (EncodedResponse) envelope.messages().get(1);
    assertThat(WireCodec.decodeResponse(Probe.class, response.body())).isEqualTo(SHAPES);
    assertThat(envelope.messages().get(2)).isEqualTo(ERROR);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 15_990, 16_001, 1_000_000})
  void recordsOfAnySizeArriveWholeFromAnyKindOfBuffer(int size) throws IOException {
    byte[] bytes = new byte[size + 7];
    new Random(size).nextBytes(bytes);
    ByteBuf pooled = PooledByteBufAllocator.DEFAULT.heapBuffer().writeBytes(bytes, 7, size);
    List<Envelope.Message> calls =
        Stream.of(
                Unpooled.wrappedBuffer(bytes, 7, size),
                pooled,
                Unpooled.directBuffer().writeBytes(bytes, 7, size))
            .<Envelope.Message>map(each -> new Envelope.Call(1, probe(each)))
            .toList();

    List<Envelope.Message> received =
        WireFormat.decode(WireFormat.encode("b", envelope(calls))).messages();

    assertThat(pooled.refCnt()).isZero();
    assertThat(received).hasSize(3);
    for (Envelope.Message call : received) {
      assertThat(WireCodec.decode(((EncodedCall) call).body(), Probe.class).bytes())
          .isEqualTo(Unpooled.wrappedBuffer(bytes, 7, size));
    }
  }

  @Test
  void namesAreNotPartOfTheBytes() throws IOException {
    ByteBuffer bytes = ByteBuffer.wrap(WireCodec.encode(new Pair(3, "x")));

    assertThat(HEX.formatHex(WireCodec.encode(new Pair(3, "x")))).isEqualTo("9f036178ff");
    assertThat(WireCodec.decode(bytes, RenamedPair.class)).isEqualTo(new RenamedPair(3, "x"));
  }

  @ParameterizedTest
  @CsvSource({
    "no components, 80",
    "one component too few, 8103",
    "null for a number, 82f66178",
    "text for a number, 8261336178",
    "components by name, a265666972737403667365636f6e646178",
    "bytes after the end, 8203617801",
    "null, f6",
    "nothing, ''"
  })
  void aValueOfAnotherShapeIsAnError(String what, String hex) {
    assertThatThrownBy(() -> WireCodec.decode(ByteBuffer.wrap(HEX.parseHex(hex)), Pair.class), what)
        .isInstanceOf(IOException.class);
  }

  @Test
  void anUnknownKindOfMessageIsSkipped() throws IOException {
    byte[] bytes = HEX.parseHex(HEADER + "09" + CALL_BYTES.substring(2) + ERROR_BYTES);

    assertThat(WireFormat.decode(bytes).messages()).containsExactly(ERROR);
  }

  @Test
  void anUnknownErrorCodeKeepsItsMessage() throws IOException {
    byte[] bytes = HEX.parseHex(HEADER + ERROR_BYTES.replace("0028", "7000"));

    assertThat(WireFormat.decode(bytes).messages())
        .containsExactly(new ErrorResponse(7, ErrorCode.UNKNOWN_SERVER_ERROR, "no"));
  }

  @Test
  void aResponseWhoseFileCannotBeReadFailsAlone() throws IOException {
    var unreadable =
        new Payload() {
          @Override
          public int size() {
            return 1;
          }

          @Override
          public void copyTo(ByteBuf target) throws IOException {
            throw new IOException("bad sector");
          }

          @Override
          public void release() {}
        };
    Envelope sent = envelope(List.of(new Envelope.Response(1, ReadFile.class, unreadable), ERROR));

    assertThat(WireFormat.decode(WireFormat.encode("b", sent)).messages())
        .containsExactly(
            new ErrorResponse(
                1, ErrorCode.KAFKA_STORAGE_ERROR, "The answer could not be sent: bad sector"),
            ERROR);
  }

  @Test
  void anotherVersionIsRefused() {
    byte[] later = HEX.parseHex("03" + VERSION_2.substring(2));

    assertThatThrownBy(() -> WireFormat.decode(later)).hasMessageContaining("version 3, not 2");
  }

  @Test
  void aTruncatedEnvelopeIsRefused() {
    byte[] whole = HEX.parseHex(HEADER + CALL_BYTES);
    for (int length = 0; length < whole.length; length++) {
      if (length != HEADER.length() / 2) {
        byte[] part = Arrays.copyOf(whole, length);
        assertThatThrownBy(() -> WireFormat.decode(part)).hasMessage("it is truncated");
      }
    }
  }

  private static Probe probe(ByteBuf bytes) {
    return new Probe(new UUID(1, 2), null, ErrorCode.INVALID_RECORD, Map.of(3, "é"), bytes);
  }

  private static Envelope envelope(List<Envelope.Message> messages) {
    return new Envelope(new Address(1, "a"), Transport.PEER, messages);
  }
}
