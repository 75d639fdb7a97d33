/** PLACEHOLDER. */
@NullMarked
package dev.millrace.broker.admin;

import org.jspecify.annotations.NullMarked;
