/**
 * Requests to transaction coordinators ({@code TransactionCoordinatorClient}), and the allocation
 * of producer ids.
 */
@NullMarked
package dev.millrace.broker.transaction;

import org.jspecify.annotations.NullMarked;
