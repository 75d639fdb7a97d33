/**
 * Socket code that the Kafka and web front ends share: binding a port, limiting connections and
 * sizing reads. Start at {@link dev.millrace.net.ConnectionPolicy}.
 */
@NullMarked
package dev.millrace.net;

import org.jspecify.annotations.NullMarked;
