/**
 * The values of expressions: what a record's parts become, and how a result is written. {@link
 * dev.millrace.filter.value.Type} lists their classes. Two values are equal in CEL exactly if they
 * are {@code equals} in Java.
 */
@NullMarked
package dev.millrace.filter.value;

import org.jspecify.annotations.NullMarked;
