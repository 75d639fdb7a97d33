package dev.millrace.bus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.model.ErrorCode;
import dev.millrace.testing.Batches;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WireFormatTest {
  /** One of each kind of value that messages are made of. */
  record Probe(
      UUID id, @Nullable Long maybe, ErrorCode code, Map<Integer, String> map, ByteBuf bytes)
      implements Request<List<Shape>> {}

  sealed interface Shape {
    record Dot() implements Shape {}

    record Line(boolean isLong) implements Shape {}
  }

  private static final String FORMAT_1 =
      "01bf646e6f646501687665727469636c656161ff64504545529f613f0578186275732e5769726546"
          + "6f726d6174546573742450726f6265bf6269645000000000000000010000000000000002656d6179"
          + "6265f664636f64656e494e56414c49445f5245434f5244636d6170bf0362c3a9ff65627974657341"
          + "04ffff9f613d0678186275732e57697265466f726d6174546573742450726f626582bf63446f74bf"
          + "ffffbf644c696e65bf6669734c6f6e67f5ffffff9f6121076e494e56414c49445f434f4e46494762"
          + "6e6fff";

  @Test
  void format1IsWrittenAndRead() {
    assertThat(HexFormat.of().formatHex(WireFormat.encode(new byte[0], envelope())))
        .isEqualTo(FORMAT_1);
    assertThat(WireFormat.decode(HexFormat.of().parseHex(FORMAT_1), 0)).isEqualTo(envelope());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 15_990, 16_001, 1_000_000})
  void recordsOfAnySizeArriveWholeFromAnyKindOfBuffer(int size) {
    byte[] bytes = new byte[size + 7];
    new Random(size).nextBytes(bytes);
    ByteBuf pooled = PooledByteBufAllocator.DEFAULT.heapBuffer().writeBytes(bytes, 7, size);
    List<Envelope.Message> messages =
        Stream.of(
                Unpooled.wrappedBuffer(bytes, 7, size),
                pooled,
                Unpooled.directBuffer().writeBytes(bytes, 7, size))
            .<Envelope.Message>map(
                each ->
                    new Envelope.Call(
                        1,
                        new Probe(new UUID(1, 2), null, ErrorCode.INVALID_RECORD, Map.of(), each)))
            .toList();

    byte[] message =
        WireFormat.encode(new byte[3], new Envelope(new Address(1, "a"), Transport.PEER, messages));

    assertThat(pooled.refCnt()).isZero();
    assertThat(WireFormat.decode(message, 3).messages())
        .extracting(each -> ((Probe) ((Envelope.Call) each).request()).bytes())
        .hasSize(3)
        .containsOnly(Unpooled.wrappedBuffer(bytes, 7, size));
  }

  @Test
  void anUnknownFieldIsIgnored() {
    assertThat(decodeWith("maybe", "later")).isEqualTo(envelope());
  }

  @Test
  void onlyRequestsCanBeNamed() {
    assertThatThrownBy(() -> decodeWith("$Probe", "$Shape")).hasMessageContaining("not a request");
  }

  @Test
  void aLaterFormatIsRefused() {
    byte[] later = Batches.damaged(HexFormat.of().parseHex(FORMAT_1), 0, 2);

    assertThatThrownBy(() -> WireFormat.decode(later, 0)).hasMessageContaining("version 2");
  }

  private static Envelope decodeWith(String text, String replacement) {
    HexFormat hex = HexFormat.of();
    return WireFormat.decode(
        hex.parseHex(
            FORMAT_1.replace(
                hex.formatHex(text.getBytes(UTF_8)), hex.formatHex(replacement.getBytes(UTF_8)))),
        0);
  }

  private static Envelope envelope() {
    var probe =
        new Probe(
            new UUID(1, 2),
            null,
            ErrorCode.INVALID_RECORD,
            Map.of(3, "é"),
            Unpooled.wrappedBuffer(new byte[] {4}));
    return new Envelope(
        new Address(1, "a"),
        Transport.PEER,
        List.of(
            new Envelope.Call(5, probe),
            new Envelope.Response(6, Probe.class, List.of(new Shape.Dot(), new Shape.Line(true))),
            new Envelope.ErrorResponse(7, ErrorCode.INVALID_CONFIG, "no")));
  }
}
