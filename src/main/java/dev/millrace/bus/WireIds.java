package dev.millrace.bus;

import dev.millrace.model.WireId;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** Reads {@link WireId} annotations, once for each class. */
final class WireIds {
  private static final ClassValue<Integer> OF_TYPES =
      new ClassValue<>() {
        @Override
        protected Integer computeValue(Class<?> type) {
          return read(type);
        }
      };

  private static final ClassValue<Map<Enum<?>, Integer>> OF_CONSTANTS =
      new ClassValue<>() {
        @Override
        protected Map<Enum<?>, Integer> computeValue(Class<?> type) {
          return Arrays.stream(type.getEnumConstants())
              .map(constant -> (Enum<?>) constant)
              .collect(Collectors.toMap(constant -> constant, constant -> read(fieldOf(constant))));
        }
      };

  private WireIds() {}

  static int of(Class<?> type) {
    return OF_TYPES.get(type);
  }

  static int of(Enum<?> constant) {
    return Objects.requireNonNull(OF_CONSTANTS.get(constant.getDeclaringClass()).get(constant));
  }

  static <E extends Enum<E>> Optional<E> constant(Class<E> type, int id) {
    return Arrays.stream(type.getEnumConstants()).filter(each -> of(each) == id).findFirst();
  }

  private static int read(AnnotatedElement element) {
    WireId id = element.getAnnotation(WireId.class);
    if (id == null) {
      throw new IllegalArgumentException(element + " is sent between nodes, and has no @WireId");
    }
    return id.value();
  }

  private static Field fieldOf(Enum<?> constant) {
    try {
      return constant.getDeclaringClass().getField(constant.name());
    } catch (NoSuchFieldException impossible) {
      throw new LinkageError(constant + " has no field", impossible);
    }
  }
}
