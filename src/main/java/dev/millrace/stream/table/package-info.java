/**
 * A node's key tables while it runs: opening and dropping them, feeding each from its topic's log,
 * and keeping them within their bounds. Nothing here knows of sockets or JSON. Start at {@link
 * dev.millrace.stream.table.KeyTables}, then {@link dev.millrace.stream.table.KeyTable}.
 */
@NullMarked
package dev.millrace.stream.table;

import org.jspecify.annotations.NullMarked;
