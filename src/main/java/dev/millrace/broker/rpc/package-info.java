/** PLACEHOLDER. */
@NullMarked
package dev.millrace.broker.rpc;

import org.jspecify.annotations.NullMarked;
