package dev.millrace.schema;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A schema as the registry keeps it. Equal ones share an id.
 *
 * @param metadata JSON that only clients interpret, and likewise {@code ruleSet}
 */
public record SchemaText(
    SchemaType type,
    String text,
    List<Reference> references,
    @Nullable String metadata,
    @Nullable String ruleSet) {
  /** Of one schema's text, in characters. */
  public static final int MAX_LENGTH = 1 << 20;

  private static final int BYTES_PER_STRING = 64;
  private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]*+={0,2}");

  /** {@code name} is what the text calls the other schema: a type, a file or a URL. */
  public record Reference(String name, String subject, int version) {}

  public SchemaText(SchemaType type, String text) {
    this(type, text, List.of(), null, null);
  }

  /**
   * Whether a Protobuf schema is given as a descriptor in base64, which no .proto file can look
   * like.
   */
  public static boolean isSerialized(String text) {
    return BASE64.matcher(text.strip()).matches();
  }

  public SchemaText with(String otherText, List<Reference> otherReferences) {
    return new SchemaText(type, otherText, otherReferences, metadata, ruleSet);
  }

  /** Equal for equal schemas. It is stored, so it must never change. */
  public String digest() {
    Hasher hasher = Hashing.sha256().newHasher();
    parts().forEach(part -> hasher.putInt(part.length()).putUnencodedChars(part));
    return hasher.hash().toString();
  }

  /** About the memory that it takes. */
  public int bytes() {
    return parts().mapToInt(part -> BYTES_PER_STRING + part.length()).sum();
  }

  private Stream<String> parts() {
    return Stream.concat(
        Stream.of(type.name(), text, Objects.toString(metadata, ""), Objects.toString(ruleSet, "")),
        references.stream()
            .flatMap(it -> Stream.of(it.name(), it.subject(), String.valueOf(it.version()))));
  }
}
