/** How the embedded broker is kept apart from its user's libraries. Nothing here is API. */
@NullMarked
package dev.millrace.embedded.internal;

import org.jspecify.annotations.NullMarked;
