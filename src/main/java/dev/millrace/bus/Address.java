package dev.millrace.bus;

/** One verticle on one node. An address never moves: metadata says who owns what. */
public record Address(int node, String verticle) {
  String busName() {
    return "millrace." + node + "." + verticle;
  }
}
