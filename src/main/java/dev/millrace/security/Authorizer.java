package dev.millrace.security;

import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.metadata.Access;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/**
 * Decides what a caller may do, by this node's newest metadata: nothing, unless an ACL allows it.
 * With {@code auth.required} off it allows everything. Any thread may use it.
 */
public final class Authorizer {
  /** The user whose password is in the config. It is a super user. */
  public static final String ADMIN = "admin";

  private static final int EVERYTHING = -1;
  private static final int WRITING = Operation.bits(Operation.WRITE, Operation.DESCRIBE);

  private record Indexed(Object edition, AclIndex acls) {}

  private final MetadataView view;
  private final boolean isOn;
  private final Set<String> superUsers;
  private volatile Indexed indexed = new Indexed(new Object(), new AclIndex(List.of()));

  public Authorizer(Config config, MetadataView view) {
    this.view = view;
    isOn = config.get(Settings.AUTH_REQUIRED);
    superUsers = new HashSet<>(config.get(Settings.AUTH_SUPER_USERS));
    if (config.adminPassword().isPresent()) {
      superUsers.add(ADMIN);
    }
  }

  /** Whether callers must authenticate, and ACLs count. */
  public boolean isOn() {
    return isOn;
  }

  public boolean may(Principal who, Operation operation, Resource resource) {
    return !isOn || (granted(who, resource) & operation.bit()) != 0;
  }

  /** Throws the refusal that fits the resource. It is the same whether that exists or not. */
  public void require(Principal who, Operation operation, Resource resource) {
    if (!may(who, operation, resource)) {
      throw refusal(who, operation, resource);
    }
  }

  /** For a topic that is known by its id. */
  public void require(Principal who, Operation operation, UUID topicId) {
    if (isOn && who.kind() != Principal.Kind.NODE) {
      Topic topic = view.current().find(topicId);
      if (topic == null || !may(who, operation, Resource.topic(topic.name()))) {
        // The refusal has the name only for those who may know it.
        throw refusal(
            who,
            operation,
            Resource.topic(metadata(who, Operation.DESCRIBE).require(topicId).name()));
      }
    }
  }

  /** Refuses a caller who has not authenticated, has been removed since, or has logged out. */
  public void requireKnown(Principal who) {
    if (!knows(who)) {
      throw unknown(who);
    }
  }

  public boolean knows(Principal who) {
    if (!isOn || who.kind() == Principal.Kind.NODE) {
      return true;
    }
    Access access = view.current().access();
    return !who.isAnonymous()
        && who.sinceMs() > access.removedAtMs(who.name())
        && (who.session() == null || access.login(who.session()) != null);
  }

  /** The bits of all that the caller may do to it. */
  public int operations(Principal who, Resource resource) {
    return resource.type().operations() & (isOn ? granted(who, resource) : EVERYTHING);
  }

  /** Whether there is any name of this type for which it may. */
  public boolean mayAny(Principal who, Operation operation, ResourceType type) {
    return may(who, operation, new Resource(type, Acl.ANY))
        || acls()
            .namesFor(who, type)
            .anyMatch(name -> may(who, operation, new Resource(type, name)));
  }

  /** The metadata, with only the topics that the caller may do this to. */
  public Metadata metadata(Principal who, Operation operation) {
    if (!isOn) {
      return view.current();
    }
    return view.current()
        .through(
            new Metadata.Sight() {
              @Override
              public boolean shows(String topic) {
                return may(who, operation, Resource.topic(topic));
              }

              @Override
              public Refusal refusal(String topicOrId) {
                return Authorizer.this.refusal(who, operation, Resource.topic(topicOrId));
              }
            });
  }

  public Refusal refusal(Principal who, Operation operation, Resource resource) {
    if (!knows(who)) {
      return unknown(who);
    }
    String lack =
        who.scope() != null && may(who.unscoped(), operation, resource)
            ? "This token has filters, and gives no right"
            : "User " + who.name() + " has no right";
    return new Refusal(resource.refusalCode(), lack + " to " + operation + " on " + resource);
  }

  private static Refusal unknown(Principal who) {
    return new Refusal(
        ErrorCode.SASL_AUTHENTICATION_FAILED,
        who.isAnonymous()
            ? "This server requires authentication"
            : "The user was removed, or has logged out");
  }

  private int granted(Principal who, Resource resource) {
    if (!knows(who)) {
      return 0;
    }
    boolean isSuper = who.kind() == Principal.Kind.NODE || superUsers.contains(who.name());
    int granted = isSuper ? EVERYTHING : acls().granted(who, resource);
    return who.scope() == null ? granted : granted & within(who.scope(), resource, granted);
  }

  /** Anything more could show records, or change what others read, without passing a filter. */
  private static int within(Principal.Scope scope, Resource resource, int granted) {
    return switch (resource.type()) {
      case TOPIC -> {
        if (scope.filters().containsKey(resource.name())) {
          yield WRITING | Operation.READ.bit();
        }
        yield (granted & Operation.WRITE.bit()) == 0 ? 0 : WRITING;
      }
      case GROUP -> scope.groups().contains(resource.name()) ? Operation.READ.bit() : 0;
      case CLUSTER, TRANSACTIONAL_ID -> 0;
    };
  }

  private AclIndex acls() {
    Access access = view.current().access();
    Indexed known = indexed;
    if (!known.edition().equals(access.aclEdition())) {
      known = new Indexed(access.aclEdition(), new AclIndex(access.acls()));
      indexed = known;
    }
    return known.acls();
  }
}
