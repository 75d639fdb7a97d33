/**
 * Seeded simulations of a whole cluster: the real controller, partitions, coordinators, brokers and
 * subscriptions, on one thread and in virtual time. Start at {@code SimulationRun}.
 */
package dev.millrace.simulation;
