package dev.millrace.registry;

import static dev.millrace.registry.api.RegistryException.NOT_PERMITTED;

import dev.millrace.coordinator.CoordinatorShard;
import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.coordinator.TimerQueue;
import dev.millrace.model.ErrorCode;
import dev.millrace.registry.RegistryRecord.NextIdRecord;
import dev.millrace.registry.RegistryRecord.SchemaRecord;
import dev.millrace.registry.RegistryRecord.SettingsRecord;
import dev.millrace.registry.RegistryRecord.VersionRecord;
import dev.millrace.registry.api.Mode;
import dev.millrace.registry.api.RegistryException;
import dev.millrace.registry.api.RegistryRequest.Configure;
import dev.millrace.registry.api.RegistryRequest.Delete;
import dev.millrace.registry.api.RegistryRequest.Register;
import dev.millrace.registry.api.Subject;
import dev.millrace.registry.api.Subject.Version;
import dev.millrace.schema.SchemaText;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The rules by which the registry changes. A change is checked whole before any of it is made. */
final class RegistryCoordinator implements CoordinatorShard<RegistryRecord> {
  private static final Logger LOG = LoggerFactory.getLogger(RegistryCoordinator.class);

  /** Far more than the records that were lost can have used. */
  private static final int IDS_SKIPPED_AFTER_LOSS = 1_000_000;

  private final Consumer<RegistryRecord> log;
  private final MemoryQuota quota;
  private final RegistryState state;
  private boolean isNextIdDoubtful;

  RegistryCoordinator(Consumer<RegistryRecord> log, MemoryQuota quota) {
    this.log = log;
    this.quota = quota;
    state = new RegistryState(quota);
  }

  RegistryState state() {
    return state;
  }

  List<Version> register(Register request) {
    Subject subject = state.subject(request.checked().name());
    SchemaText schema = request.schema();
    String digest = schema.digest();
    Optional<Version> held =
        subject.versions(false).stream()
            .filter(it -> it.digest().equals(digest) && it.fits(request.id(), request.version()))
            .findFirst();
    if (held.isPresent()) {
      return List.of(held.get());
    }
    requireWritable(subject);
    if (subject.mode() != Mode.IMPORT && !subject.equals(request.checked())) {
      throw new RegistryException(
          RegistryException.SUBJECT_CHANGED, "The subject keeps changing; try again");
    }
    requireReferences(schema, subject.mode() == Mode.IMPORT);
    var version =
        new Version(numberFor(request, subject), idFor(request, subject, digest), digest, false);
    boolean isNew = state.schema(version.id()).isEmpty();
    quota.require(
        RegistryState.BYTES_PER_RECORD + (isNew ? schema.bytes() : 0), ErrorCode.POLICY_VIOLATION);
    if (isNew) {
      write(new SchemaRecord(version.id(), digest, schema));
      write(new NextIdRecord(state.nextId()));
    }
    write(new VersionRecord(subject.name(), version.number(), version.id(), false));
    return List.of(version);
  }

  List<Version> delete(Delete request) {
    Subject subject = state.subject(request.subject());
    requireWritable(subject);
    List<Version> doomed = versionsToDelete(request, subject);
    Set<Integer> numbers = doomed.stream().map(Version::number).collect(Collectors.toSet());
    // A soft-deleted schema still decodes records, so what it refers to has to stay.
    Optional<VersionRecord> referrer =
        state
            .referrers(subject.name(), numbers)
            .filter(it -> request.isPermanent() || !it.isDeleted())
            .filter(it -> !it.subject().equals(subject.name()) || !numbers.contains(it.number()))
            .findFirst();
    if (referrer.isPresent()) {
      throw new RegistryException(
          RegistryException.REFERENCED,
          "The schema with the id %d refers to this".formatted(referrer.get().id()));
    }
    for (Version version : doomed) {
      int id = request.isPermanent() ? VersionRecord.REMOVED : version.id();
      write(new VersionRecord(subject.name(), version.number(), id, true));
      if (state.versionsOf(version.id()).isEmpty()) {
        write(new SchemaRecord(version.id(), version.digest(), null));
      }
    }
    if (request.version() == null && !subject.own().isEmpty()) {
      write(new SettingsRecord(subject.name(), Map.of()));
    }
    return doomed;
  }

  List<Version> configure(Configure request) {
    Subject subject = state.subject(request.subject());
    String mode = request.settings().get(Subject.MODE);
    if (mode == null) {
      requireWritable(subject);
    } else if (mode.equals(Mode.IMPORT.name())
        && subject.mode() != Mode.IMPORT
        && !request.isForced()) {
      List<Subject> concerned =
          subject.name().equals(Subject.GLOBAL) ? state.subjects() : List.of(subject);
      if (concerned.stream().anyMatch(it -> !it.versions(false).isEmpty())) {
        throw new RegistryException(
            NOT_PERMITTED, "There are schemas already; to import beside them, add ?force=true");
      }
    }
    Map<String, String> settings = new HashMap<>(subject.own());
    settings.putAll(request.settings());
    settings.values().removeIf(String::isEmpty);
    quota.require(
        subject.own().isEmpty() ? RegistryState.BYTES_PER_RECORD : 0, ErrorCode.POLICY_VIOLATION);
    write(new SettingsRecord(subject.name(), Map.copyOf(settings)));
    return List.of();
  }

  @Override
  public void onLostRecords(String description) {
    LOG.error("Some schemas or their changes are lost: {}", description);
    isNextIdDoubtful = true;
  }

  @Override
  public void replayDoubtful(RegistryRecord record) {
    state.apply(record);
  }

  @Override
  public void replay(RegistryRecord record) {
    isNextIdDoubtful &= !(record instanceof NextIdRecord);
    state.apply(record);
  }

  @Override
  public void onLoaded() {
    if (isNextIdDoubtful) {
      write(new NextIdRecord(state.nextId() + IDS_SKIPPED_AFTER_LOSS));
    }
  }

  @Override
  public void tick() {}

  @Override
  public long nextDueMs() {
    return TimerQueue.NEVER;
  }

  private void write(RegistryRecord record) {
    log.accept(record);
    state.apply(record);
  }

  private static void requireWritable(Subject subject) {
    if (subject.mode() == Mode.READONLY || subject.mode() == Mode.READONLY_OVERRIDE) {
      throw new RegistryException(NOT_PERMITTED, "The mode is " + subject.mode());
    }
  }

  private void requireReferences(SchemaText schema, boolean mayBeDeleted) {
    for (SchemaText.Reference reference : schema.references()) {
      if (state.version(reference).filter(it -> mayBeDeleted || !it.isDeleted()).isEmpty()) {
        throw new RegistryException(
            RegistryException.INVALID_SCHEMA,
            "It refers to version %d of subject '%s', which is not there"
                .formatted(reference.version(), reference.subject()));
      }
    }
  }

  private static int numberFor(Register request, Subject subject) {
    long next = subject.versions().stream().mapToInt(Version::number).max().orElse(0) + 1L;
    int number = request.version();
    if (number == 0 && next <= Integer.MAX_VALUE) {
      return (int) next;
    }
    boolean isFree = subject.versions().stream().noneMatch(it -> it.number() == number);
    if (number == 0 || !isFree || (subject.mode() != Mode.IMPORT && number != next)) {
      throw new RegistryException(
          NOT_PERMITTED,
          "The version cannot be %d; the subject's next is %d".formatted(number, next));
    }
    return number;
  }

  private int idFor(Register request, Subject subject, String digest) {
    if ((subject.mode() == Mode.IMPORT) != (request.id() != 0)) {
      throw new RegistryException(
          NOT_PERMITTED,
          request.id() == 0
              ? "In the IMPORT mode a schema needs its id"
              : "A schema can come with its id only in the IMPORT mode");
    }
    if (request.id() != 0) {
      String taken = state.digestOf(request.id());
      if (taken != null && !taken.equals(digest)) {
        throw new RegistryException(
            NOT_PERMITTED,
            "The id %d belongs to another schema, or once did".formatted(request.id()));
      }
      return request.id();
    }
    Integer known = state.idOf(digest);
    if (known == null && state.nextId() > Integer.MAX_VALUE) {
      throw new RegistryException(NOT_PERMITTED, "The highest id is taken");
    }
    return known == null ? (int) state.nextId() : known;
  }

  private static List<Version> versionsToDelete(Delete request, Subject subject) {
    Integer number = request.version();
    if (number == null) {
      List<Version> all = subject.requireVersions(true);
      List<Version> live = subject.versions(false);
      if (request.isPermanent() != live.isEmpty()) {
        throw wrongStep(
            request,
            RegistryException.SUBJECT_NOT_SOFT_DELETED,
            RegistryException.SUBJECT_SOFT_DELETED);
      }
      return request.isPermanent() ? all : live;
    }
    Version version = subject.require(number, true);
    if (request.isPermanent() != version.isDeleted()) {
      throw wrongStep(
          request,
          RegistryException.VERSION_NOT_SOFT_DELETED,
          RegistryException.VERSION_SOFT_DELETED);
    }
    return List.of(version);
  }

  private static RegistryException wrongStep(Delete request, int tooEarly, int repeated) {
    return request.isPermanent()
        ? new RegistryException(tooEarly, "Delete it without permanent=true first")
        : new RegistryException(
            repeated, "It is soft-deleted already; permanent=true deletes it for good");
  }
}
