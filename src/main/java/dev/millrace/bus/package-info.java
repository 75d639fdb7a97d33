/**
 * What a verticle runs on: its event loop, clocks and workers ({@link dev.millrace.bus.Loop}), and
 * requests to other verticles, batched by loop turn ({@link dev.millrace.bus.RpcEndpoint}). The
 * classes named Wire* encode requests for other nodes.
 */
@NullMarked
package dev.millrace.bus;

import org.jspecify.annotations.NullMarked;
