/** Who a caller is, and what they may do. Nothing here knows a protocol. */
@NullMarked
package dev.millrace.security;

import org.jspecify.annotations.NullMarked;
