/**
 * How the Java client is built on kafka-clients. Nothing here is API: any release may change it.
 * Start at {@link dev.millrace.client.internal.DefaultMillraceClient}.
 */
@NullMarked
package dev.millrace.client.internal;

import org.jspecify.annotations.NullMarked;
