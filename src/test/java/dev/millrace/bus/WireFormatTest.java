package dev.millrace.bus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.bus.Envelope.EncodedCall;
import dev.millrace.bus.Envelope.EncodedResponse;
import dev.millrace.bus.Envelope.ErrorResponse;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.MemoryPayload;
import dev.millrace.model.Payload;
import dev.millrace.model.WireId;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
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
          + "00000001"
          + "0000001e"
          + "9f5000000000000000010000000000000002f6623837bf0362c3a9ff01ff";
  private static final String RESPONSE_BYTES =
      "01" + "0000000000000006" + "2328" + "00000000" + "0000000e" + "829f61309fffff9f61319ff5ffff";
  private static final String ERROR_BYTES =
      "02" + "0000000000000007" + "0028" + "00000000" + "00000002" + "6e6f";
  private static final String ATTACHED = "04";
  private static final String VERSION_2 =
      HEADER + "00000067" + CALL_BYTES + RESPONSE_BYTES + ERROR_BYTES + ATTACHED;

  @Test
  void version2IsWritten() throws IOException {
    Envelope envelope =
        envelope(
            List.of(
                new Envelope.Call(5, probe(Unpooled.wrappedBuffer(new byte[] {4}))),
                new Envelope.Response(6, Probe.class, SHAPES),
                ERROR));

    assertThat(ByteBufUtil.hexDump(encode(envelope))).isEqualTo(VERSION_2);
  }

  @Test
  void version2IsRead() throws IOException {
    Envelope envelope = WireFormat.decode(bytesOf(VERSION_2));

    assertThat(WireFormat.receiverOf(bytesOf(VERSION_2))).isEqualTo("b");
    assertThat(envelope.from()).isEqualTo(new Address(1, "a"));
    assertThat(envelope.transport()).isEqualTo(Transport.PEER);
    assertThat(envelope.messages())
        .extracting(Envelope.Message::correlationId)
        .containsExactly(5L, 6L, 7L);
    var call = (EncodedCall) envelope.messages().get(0);
    assertThat(call.requestId()).isEqualTo(9000);
    assertThat(WireCodec.decode(call.body(), call.attached(), Probe.class))
        .isEqualTo(probe(Unpooled.wrappedBuffer(new byte[] {4})));
    var response = (EncodedResponse) envelope.messages().get(1);
    assertThat(WireCodec.decodeResponse(Probe.class, response.body(), response.attached()))
        .isEqualTo(SHAPES);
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

    List<Envelope.Message> received = WireFormat.decode(encode(envelope(calls))).messages();

    assertThat(pooled.refCnt()).isZero();
    assertThat(received).hasSize(3);
    for (Envelope.Message call : received) {
      assertThat(probeIn(call).bytes()).isEqualTo(Unpooled.wrappedBuffer(bytes, 7, size));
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
    ByteBuf bytes =
        bytesOf(HEADER + "00000046" + "09" + CALL_BYTES.substring(2) + ERROR_BYTES + ATTACHED);

    assertThat(WireFormat.decode(bytes).messages()).containsExactly(ERROR);
  }

  @Test
  void anUnknownErrorCodeKeepsItsMessage() throws IOException {
    ByteBuf bytes = bytesOf(HEADER + "00000015" + ERROR_BYTES.replace("0028", "7000"));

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
    var sent =
        new Envelope(
            new Address(1, "a"),
            Transport.BUS,
            List.of(new Envelope.Response(1, ReadFile.class, unreadable), ERROR));

    assertThat(WireFormat.decode(encode(sent)).messages())
        .containsExactly(
            new ErrorResponse(
                1, ErrorCode.KAFKA_STORAGE_ERROR, "The answer could not be sent: bad sector"),
            ERROR);
  }

  @Test
  void anotherVersionIsRefused() {
    ByteBuf later = bytesOf("03" + VERSION_2.substring(2));

    assertThatThrownBy(() -> WireFormat.decode(later)).hasMessageContaining("version 3, not 2");
  }

  @Test
  void aTruncatedEnvelopeIsRefused() {
    ByteBuf whole = bytesOf(VERSION_2);
    for (int length = 0; length < whole.readableBytes(); length++) {
      ByteBuf part = whole.slice(0, length);
      assertThatThrownBy(() -> WireFormat.decode(part)).hasMessage("it is truncated");
    }
  }

  @Test
  void aPayloadIsAttachedAndNotCopied() {
    ByteBuf bytes = Unpooled.wrappedBuffer(new byte[1 << 20]);

    EncodedEnvelope encoded =
        WireFormat.encode("b", envelope(List.of(new Envelope.Call(1, probe(bytes)))));

    assertThat(encoded.head().readableBytes()).isLessThan(100);
    assertThat(((MemoryPayload) encoded.payloads().get(0)).bytes()).isSameAs(bytes);
  }

  @Test
  void aDecodedPayloadKeepsTheEnvelopesBytesUntilItIsReleased() throws IOException {
    ByteBuf received = bytesOf(VERSION_2);
    Probe probe = probeIn(WireFormat.decode(received).messages().get(0));

    assertThat(received.release()).isFalse();
    probe.bytes().release();
    assertThat(received.refCnt()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "more than is attached, 02ff",
    "a negative size, 20ff",
    "text for a size, 60ff",
    "no end after it, 01fe"
  })
  void aMessageThatCannotBeReadKeepsNothing(String what, String end) throws IOException {
    ByteBuf received = bytesOf(VERSION_2.replace("c3a9ff01ff", "c3a9ff" + end));
    Envelope.Message call = WireFormat.decode(received).messages().get(0);

    assertThatThrownBy(() -> probeIn(call), what).isInstanceOf(IOException.class);
    assertThat(received.refCnt()).isOne();
  }

  private static Probe probeIn(Envelope.Message message) throws IOException {
    var call = (EncodedCall) message;
    return WireCodec.decode(call.body(), call.attached(), Probe.class);
  }

  private static ByteBuf encode(Envelope envelope) throws IOException {
    return Unpooled.wrappedBuffer(WireFormat.encode("b", envelope).toByteArray());
  }

  private static ByteBuf bytesOf(String hex) {
    return Unpooled.wrappedBuffer(HEX.parseHex(hex));
  }

  private static Probe probe(ByteBuf bytes) {
    return new Probe(new UUID(1, 2), null, ErrorCode.INVALID_RECORD, Map.of(3, "é"), bytes);
  }

  private static Envelope envelope(List<Envelope.Message> messages) {
    return new Envelope(new Address(1, "a"), Transport.PEER, messages);
  }
}
