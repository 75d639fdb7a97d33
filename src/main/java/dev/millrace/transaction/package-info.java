/**
 * The transaction coordinator: it knows which partitions and groups each transaction has touched,
 * decides how it ends, and sees that all of them hear.
 */
@NullMarked
package dev.millrace.transaction;

import org.jspecify.annotations.NullMarked;
