/**
 * A non-blocking client in Vert.x's terms. Start at {@link dev.millrace.client.MillraceClient}.
 *
 * <p>Later releases may add methods to the interfaces, components to the records and constants to
 * the enums. So implement and construct them only in tests.
 */
@NullMarked
package dev.millrace.client;

import org.jspecify.annotations.NullMarked;
