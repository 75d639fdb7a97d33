package dev.millrace.bus;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.type.TypeFactory;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.MemoryPayload;
import dev.millrace.model.Payload;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.UUID;

/** Builds a value of any type that can be sent between nodes, with a new number in each place. */
final class WireSamples {
  /** {@code text} names each record component beside its value. */
  record Sample(Object value, String text) {}

  private final Set<Class<?>> choices;
  private int next = 1;

  /**
   * Each enum and sealed interface on the way gives its first member, and joins {@code choices}.
   */
  WireSamples(Set<Class<?>> choices) {
    this.choices = choices;
  }

  Sample of(JavaType type) throws ReflectiveOperationException {
    Class<?> raw = type.getRawClass();
    if (raw.isEnum()) {
      choices.add(raw);
      Enum<?> first =
          Arrays.stream(raw.getEnumConstants())
              .map(constant -> (Enum<?>) constant)
              .min((one, other) -> WireIds.of(one) - WireIds.of(other))
              .orElseThrow();
      return new Sample(first, first.name());
    } else if (raw.isSealed()) {
      choices.add(raw);
      return of(TypeFactory.defaultInstance().constructType(variantsOf(raw).get(0)));
    } else if (raw.isRecord()) {
      return record(type);
    } else if (raw == List.class || raw == Set.class) {
      Sample element = of(type.getContentType());
      Object value = raw == List.class ? List.of(element.value()) : Set.of(element.value());
      return new Sample(value, "[" + element.text() + "]");
    } else if (raw == Map.class) {
      Sample key = of(type.getKeyType());
      Sample value = of(type.getContentType());
      return new Sample(
          Map.of(key.value(), value.value()), "{" + key.text() + ": " + value.text() + "}");
    } else if (raw == Void.class) {
      return new Sample(null, "null");
    } else if (raw == boolean.class || raw == Boolean.class) {
      boolean value = next++ % 2 == 0;
      return new Sample(value, Boolean.toString(value));
    }
    int number = next++;
    return new Sample(scalar(raw, number), Integer.toString(number));
  }

  private Sample record(JavaType type) throws ReflectiveOperationException {
    List<Object> values = new ArrayList<>();
    var text = new StringJoiner(" ", "(", ")");
    RecordComponent[] components = type.getRawClass().getRecordComponents();
    for (RecordComponent component : components) {
      Sample sample =
          of(
              TypeFactory.defaultInstance()
                  .resolveMemberType(component.getGenericType(), type.getBindings()));
      values.add(sample.value());
      text.add(component.getName() + "=" + sample.text());
    }
    var constructor =
        type.getRawClass()
            .getDeclaredConstructor(
                Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
    constructor.setAccessible(true);
    return new Sample(constructor.newInstance(values.toArray()), text.toString());
  }

  private static Object scalar(Class<?> type, int number) {
    byte[] bytes = {(byte) number};
    if (type == short.class) {
      return (short) number;
    } else if (type == int.class || type == Integer.class) {
      return number;
    } else if (type == long.class || type == Long.class) {
      return (long) number;
    } else if (type == String.class) {
      return Integer.toString(number);
    } else if (type == UUID.class) {
      return new UUID(0, number);
    } else if (type == byte[].class) {
      return bytes;
    } else if (type == ByteBuf.class) {
      return Unpooled.wrappedBuffer(bytes);
    } else if (type == Payload.class) {
      return new MemoryPayload(Unpooled.wrappedBuffer(bytes));
    } else if (type == TopicSettings.class) {
      return new TopicSettings(Map.of("retention.ms", Integer.toString(number)));
    }
    throw new AssertionError(type + " cannot be sent between nodes");
  }

  /** By wire id, since the compiler lists them in no fixed order. */
  static List<Class<?>> variantsOf(Class<?> sealed) {
    return Arrays.stream(sealed.getPermittedSubclasses())
        .sorted(Comparator.comparing(WireIds::of))
        .toList();
  }
}
