package dev.millrace.model;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The number that stands for a type or an enum constant in messages between nodes, so that no Java
 * name is part of the protocol. Never change or reuse one.
 *
 * <p>A request's id is unique among all requests: partitions have 100 to 199, the controller the
 * 200s, groups the 300s, transactions the 400s, pipes the 500s, page tokens the 600s and schemas
 * the 700s. Any other id is unique within its sealed interface or enum.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.FIELD})
public @interface WireId {
  int value();
}
