/**
 * Isolates the embedded broker from the application's libraries. Start at {@code
 * BrokerClassLoader}. Nothing here is API.
 */
@NullMarked
package dev.millrace.embedded.internal;

import org.jspecify.annotations.NullMarked;
