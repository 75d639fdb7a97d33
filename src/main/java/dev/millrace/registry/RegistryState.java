package dev.millrace.registry;

import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.registry.RegistryRecord.NextIdRecord;
import dev.millrace.registry.RegistryRecord.SchemaRecord;
import dev.millrace.registry.RegistryRecord.SettingsRecord;
import dev.millrace.registry.RegistryRecord.VersionRecord;
import dev.millrace.registry.api.RegistryRequest.Registered;
import dev.millrace.registry.api.RegistryRequest.Use;
import dev.millrace.registry.api.Subject;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaText;
import dev.millrace.schema.SchemaText.Reference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the registry's records add up to, and the questions that it answers. */
final class RegistryState {
  /** About what a record takes in memory, beside its texts. */
  static final int BYTES_PER_RECORD = 300;

  private record Visit(@Nullable Reference reference, String text, Iterator<Reference> unvisited) {}

  private final MemoryQuota quota;
  private final Map<Integer, SchemaRecord> schemas = new HashMap<>();

  /** Imports can give one schema several ids. This has the lowest. */
  private final Map<String, Integer> idsByDigest = new HashMap<>();

  private final SortedMap<String, SortedMap<Integer, VersionRecord>> versions = new TreeMap<>();
  private final Map<Integer, Set<VersionRecord>> versionsById = new HashMap<>();
  private final Map<String, Map<String, String>> settings = new HashMap<>();
  private long nextId = 1;

  RegistryState(MemoryQuota quota) {
    this.quota = quota;
  }

  void apply(RegistryRecord record) {
    if (record instanceof SchemaRecord schema) {
      quota.add(bytesOf(schema) - bytesOf(schemas.put(schema.id(), schema)));
      idsByDigest.merge(schema.digest(), schema.id(), Math::min);
      nextId = Math.max(nextId, schema.id() + 1L);
    } else if (record instanceof VersionRecord version) {
      apply(version);
    } else if (record instanceof SettingsRecord changed) {
      int before = settings.size();
      settings.compute(
          changed.subject(),
          (name, old) -> changed.settings().isEmpty() ? null : changed.settings());
      quota.add(
          (long) (settings.size() - before) * (BYTES_PER_RECORD + changed.subject().length()));
    } else {
      nextId = Math.max(nextId, ((NextIdRecord) record).id());
    }
  }

  long nextId() {
    return nextId;
  }

  /** Also of a schema that was deleted for good. */
  @Nullable Integer idOf(String digest) {
    return idsByDigest.get(digest);
  }

  /** Likewise. */
  @Nullable String digestOf(int id) {
    SchemaRecord schema = schemas.get(id);
    return schema == null ? null : schema.digest();
  }

  Optional<SchemaText> schema(int id) {
    return Optional.ofNullable(schemas.get(id)).map(SchemaRecord::schema);
  }

  Set<VersionRecord> versionsOf(int id) {
    return versionsById.getOrDefault(id, Set.of());
  }

  /** A version whose schema was lost to damage is left out. */
  Subject subject(String name) {
    List<Subject.Version> known = new ArrayList<>();
    for (VersionRecord version : versions.getOrDefault(name, new TreeMap<>()).values()) {
      String digest = digestOf(version.id());
      if (digest != null) {
        known.add(new Subject.Version(version.number(), version.id(), digest, version.isDeleted()));
      }
    }
    return new Subject(
        name,
        known,
        settings.getOrDefault(name, Map.of()),
        settings.getOrDefault(Subject.GLOBAL, Map.of()));
  }

  List<Subject> subjects() {
    return versions.keySet().stream().map(this::subject).toList();
  }

  Optional<Registered> registered(int id) {
    List<Use> uses =
        versionsOf(id).stream()
            .map(it -> new Use(it.subject(), it.number(), it.isDeleted()))
            .toList();
    return schema(id).map(schema -> new Registered(id, schema, sourceOf(schema), uses));
  }

  /** The versions whose schemas refer to one of this subject's. */
  Stream<VersionRecord> referrers(String subject, Set<Integer> numbers) {
    return versions.values().stream()
        .flatMap(each -> each.values().stream())
        .filter(
            version ->
                schema(version.id()).stream()
                    .flatMap(schema -> schema.references().stream())
                    .anyMatch(
                        it -> it.subject().equals(subject) && numbers.contains(it.version())));
  }

  Optional<VersionRecord> version(Reference reference) {
    return Optional.ofNullable(versions.get(reference.subject()))
        .map(it -> it.get(reference.version()));
  }

  /** A reference that leads nowhere is left out, and the schema's parser then names it. */
  SchemaSource sourceOf(SchemaText schema) {
    Set<SchemaSource.Import> imports = new LinkedHashSet<>();
    Set<Reference> seen = new HashSet<>();
    Deque<Visit> path = new ArrayDeque<>();
    path.push(new Visit(null, schema.text(), schema.references().iterator()));
    long length = 0;
    // One that is too long already is of no use, and would only fill a message.
    while (!path.isEmpty() && length <= SchemaSource.MAX_LENGTH) {
      Visit visit = path.element();
      if (visit.unvisited().hasNext()) {
        Reference next = visit.unvisited().next();
        version(next)
            .filter(unused -> seen.add(next))
            .flatMap(version -> schema(version.id()))
            .ifPresent(it -> path.push(new Visit(next, it.text(), it.references().iterator())));
      } else {
        Reference done = path.pop().reference();
        if (done != null && imports.add(new SchemaSource.Import(done.name(), visit.text()))) {
          length += visit.text().length();
        }
      }
    }
    return new SchemaSource(schema.type(), schema.text(), List.copyOf(imports));
  }

  private void apply(VersionRecord version) {
    SortedMap<Integer, VersionRecord> ofSubject =
        versions.computeIfAbsent(version.subject(), unused -> new TreeMap<>());
    int bytes = BYTES_PER_RECORD + version.subject().length();
    VersionRecord old = ofSubject.remove(version.number());
    if (old != null) {
      versionsById.computeIfPresent(
          old.id(), (id, all) -> all.remove(old) && all.isEmpty() ? null : all);
      quota.add(-bytes);
    }
    if (version.id() != VersionRecord.REMOVED) {
      ofSubject.put(version.number(), version);
      versionsById.computeIfAbsent(version.id(), unused -> new LinkedHashSet<>()).add(version);
      quota.add(bytes);
    } else if (ofSubject.isEmpty()) {
      versions.remove(version.subject());
    }
  }

  private static int bytesOf(@Nullable SchemaRecord record) {
    if (record == null) {
      return 0;
    }
    SchemaText schema = record.schema();
    return BYTES_PER_RECORD + (schema == null ? 0 : schema.bytes());
  }
}
