/** The clients, faults and checks of a run. Start at any of the three workloads. */
package dev.millrace.simulation.workload;
