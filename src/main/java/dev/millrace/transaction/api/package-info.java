/**
 * The transaction coordinator's requests and responses. Start with {@link
 * dev.millrace.transaction.api.TransactionRequest}.
 */
@NullMarked
package dev.millrace.transaction.api;

import org.jspecify.annotations.NullMarked;
