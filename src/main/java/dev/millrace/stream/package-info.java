/** Subscriptions, whatever protocol carries them: positions, history and shared live tails. */
@NullMarked
package dev.millrace.stream;

import org.jspecify.annotations.NullMarked;
