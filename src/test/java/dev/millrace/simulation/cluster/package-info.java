/**
 * The simulated world: nodes, loops, network and metadata log, with the invariants and the bugs
 * that can be planted in it. Start at {@code SimulatedCluster}.
 */
package dev.millrace.simulation.cluster;
