/** What the client's parts and the command line share: settings, errors and threads. */
@NullMarked
package dev.millrace.client.internal.common;

import org.jspecify.annotations.NullMarked;
