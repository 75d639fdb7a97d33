/**
 * A node's settings. {@code Settings} declares them, {@code ConfigLoader} reads them from the file,
 * the environment and {@code --set}, and {@code Config} holds the validated values.
 */
@NullMarked
package dev.millrace.config;

import org.jspecify.annotations.NullMarked;
