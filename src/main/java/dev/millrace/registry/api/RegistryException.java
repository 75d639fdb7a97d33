package dev.millrace.registry.api;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;

/**
 * A refusal by the registry's rules. Its number is the error code of Confluent's API, and begins
 * with the HTTP status.
 */
public final class RegistryException extends BrokerException {
  public static final int INCOMPATIBLE = 409;
  public static final int SUBJECT_NOT_FOUND = 40401;
  public static final int VERSION_NOT_FOUND = 40402;
  public static final int SCHEMA_NOT_FOUND = 40403;
  public static final int SUBJECT_SOFT_DELETED = 40404;
  public static final int SUBJECT_NOT_SOFT_DELETED = 40405;
  public static final int VERSION_SOFT_DELETED = 40406;
  public static final int VERSION_NOT_SOFT_DELETED = 40407;
  public static final int NO_SUBJECT_CONFIG = 40408;
  public static final int NO_SUBJECT_MODE = 40409;
  public static final int INVALID_SCHEMA = 42201;
  public static final int INVALID_VERSION = 42202;
  public static final int INVALID_CONFIG = 42203;
  public static final int INVALID_MODE = 42204;
  public static final int NOT_PERMITTED = 42205;
  public static final int REFERENCED = 42206;
  public static final int INVALID_SUBJECT = 42208;

  /** Ours: the subject has changed since the schema was checked against it. */
  public static final int SUBJECT_CHANGED = 50003;

  private static final long serialVersionUID = 1L;

  private final int code;

  public RegistryException(int code, String message) {
    super(code / 100 == 404 ? ErrorCode.RESOURCE_NOT_FOUND : ErrorCode.INVALID_REQUEST, message);
    this.code = code;
  }

  public static RegistryException noSchema(int id) {
    return new RegistryException(SCHEMA_NOT_FOUND, "No schema has the id " + id);
  }

  public int number() {
    return code;
  }

  public int status() {
    return code < 1000 ? code : code / 100;
  }
}
