/** What the transaction coordinator can be asked, and its answers. */
@NullMarked
package dev.millrace.transaction.api;

import org.jspecify.annotations.NullMarked;
