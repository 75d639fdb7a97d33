package dev.millrace.broker.schema;

import dev.millrace.audit.AuditEvent;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.registry.api.RegistryException;
import dev.millrace.registry.api.Subject;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;

/**
 * A subject has the ACLs of its topic: {@code orders-value} and {@code orders-key} those of {@code
 * orders}, and any other those of a topic of its own name. The global settings are the cluster's.
 */
record SubjectRights(Authorizer authorizer) {
  private static final int MAX_NAME_LENGTH = 1000;

  static Resource resourceOf(String subject) {
    if (subject.length() > MAX_NAME_LENGTH || subject.chars().anyMatch(Character::isISOControl)) {
      throw new RegistryException(
          RegistryException.INVALID_SUBJECT,
          "A subject's name has at most "
              + MAX_NAME_LENGTH
              + " characters, and no control character");
    }
    return subject.equals(Subject.GLOBAL)
        ? Resource.CLUSTER
        : Resource.topic(subject.replaceFirst("(?<=.)-(key|value)$", ""));
  }

  boolean mayRead(Principal principal, String subject) {
    return authorizer.isAllowed(principal, Operation.DESCRIBE, resourceOf(subject));
  }

  /** The usual refusal would name one of the schema's subjects. */
  BrokerException refusalOfId(Principal principal, int id) {
    ErrorCode code = ErrorCode.TOPIC_AUTHORIZATION_FAILED;
    authorizer
        .audit()
        .record(AuditEvent.of(principal, "schema.read", "schema:" + id).refused(code));
    return new BrokerException(
        code,
        "User %s has no right to describe the topic of any subject with the schema %d"
            .formatted(principal.name(), id));
  }

  /** The global settings are no secret, since every subject shows them. */
  void requireRead(Principal principal, String subject) {
    if (subject.equals(Subject.GLOBAL)) {
      authorizer.requireAuthenticated(principal);
    } else {
      authorizer.require(principal, Operation.DESCRIBE, resourceOf(subject));
    }
  }
}
