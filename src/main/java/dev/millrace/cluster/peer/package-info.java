/**
 * The nodes' own TCP protocol: the handshake, heartbeats, and the link that carries replication.
 */
@NullMarked
package dev.millrace.cluster.peer;

import org.jspecify.annotations.NullMarked;
