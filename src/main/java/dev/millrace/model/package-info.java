/** The vocabulary that every layer shares: identities, failures, and bytes on the move. */
@NullMarked
package dev.millrace.model;

import org.jspecify.annotations.NullMarked;
