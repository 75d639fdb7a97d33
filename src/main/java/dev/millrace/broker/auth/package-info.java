/** PLACEHOLDER. */
@NullMarked
package dev.millrace.broker.auth;

import org.jspecify.annotations.NullMarked;
