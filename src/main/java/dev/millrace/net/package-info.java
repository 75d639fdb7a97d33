/**
 * Socket code that the front ends and the peer link share: binding a port, limiting connections,
 * sizing reads and sending from files. Start at {@link dev.millrace.net.ConnectionPolicy}.
 */
@NullMarked
package dev.millrace.net;

import org.jspecify.annotations.NullMarked;
