/**
 * The JDBC source and sink: start at {@link dev.millrace.pipe.sql.TableSource} and {@link
 * dev.millrace.pipe.sql.TableSink}. A statement's text holds only quoted names that the definition
 * or the database gave; all that comes from a record is a bound parameter.
 */
@NullMarked
package dev.millrace.pipe.sql;

import org.jspecify.annotations.NullMarked;
