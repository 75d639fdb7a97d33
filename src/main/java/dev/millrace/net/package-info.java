/** PLACEHOLDER. */
@NullMarked
package dev.millrace.net;

import org.jspecify.annotations.NullMarked;
