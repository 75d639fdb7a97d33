package dev.millrace.bus;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.PropertyName;
import com.fasterxml.jackson.databind.cfg.MapperConfig;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedClass;
import com.fasterxml.jackson.databind.introspect.AnnotatedMethod;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.jsontype.NamedType;
import dev.millrace.model.WireId;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes Jackson leave every Java name out of a message, so that code can be renamed freely.
 *
 * <pre>
 * record                       [component...], in the order declared
 * enum constant                its id, as text
 * value of a sealed interface  [its record's id as text, the record]
 * </pre>
 *
 * The ids are {@link WireId}s.
 */
final class WireLayout extends JacksonAnnotationIntrospector {
  private static final long serialVersionUID = 1L;

  @Override
  public JsonFormat.@Nullable Value findFormat(Annotated annotated) {
    return annotated instanceof AnnotatedClass && annotated.getRawType().isRecord()
        ? JsonFormat.Value.forShape(JsonFormat.Shape.ARRAY)
        : null;
  }

  @Override
  public String @Nullable [] findSerializationPropertyOrder(AnnotatedClass type) {
    return type.getRawType().isRecord()
        ? componentNames(type.getRawType()).toArray(String[]::new)
        : null;
  }

  /** Only a record's components are sent, and none of its other getters. */
  @Override
  public @Nullable PropertyName findNameForSerialization(Annotated annotated) {
    return annotated instanceof AnnotatedMethod method
            && method.getDeclaringClass().isRecord()
            && componentNames(method.getDeclaringClass()).anyMatch(method.getName()::equals)
        ? PropertyName.USE_DEFAULT
        : null;
  }

  @Override
  public String[] findEnumValues(
      MapperConfig<?> config, AnnotatedClass type, Enum<?>[] constants, String[] names) {
    return Arrays.stream(constants)
        .map(constant -> Integer.toString(WireIds.of(constant)))
        .toArray(String[]::new);
  }

  /** A request needs no tag in its body, since its message's header has the id. */
  @Override
  public JsonTypeInfo.@Nullable Value findPolymorphicTypeInfo(
      MapperConfig<?> config, Annotated annotated) {
    if (!(annotated instanceof AnnotatedClass)
        || Request.class.isAssignableFrom(annotated.getRawType())
        || !(isSealedInterface(annotated.getRawType()) || isVariant(annotated.getRawType()))) {
      return null;
    }
    return JsonTypeInfo.Value.construct(
        JsonTypeInfo.Id.NAME, JsonTypeInfo.As.WRAPPER_ARRAY, null, null, false, null);
  }

  @Override
  public @Nullable String findTypeName(AnnotatedClass type) {
    return isVariant(type.getRawType()) ? Integer.toString(WireIds.of(type.getRawType())) : null;
  }

  @Override
  public @Nullable List<NamedType> findSubtypes(Annotated annotated) {
    Class<?> type = annotated.getRawType();
    return isSealedInterface(type)
        ? Arrays.stream(type.getPermittedSubclasses()).map(NamedType::new).toList()
        : null;
  }

  private static Stream<String> componentNames(Class<?> type) {
    return Arrays.stream(type.getRecordComponents()).map(RecordComponent::getName);
  }

  private static boolean isVariant(Class<?> type) {
    return type.isRecord()
        && Arrays.stream(type.getInterfaces()).anyMatch(WireLayout::isSealedInterface);
  }

  private static boolean isSealedInterface(Class<?> type) {
    return type.isInterface() && type.isSealed();
  }
}
