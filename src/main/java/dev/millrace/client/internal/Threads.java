package dev.millrace.client.internal;

/** The client's own threads. They are daemons: Vert.x's decide when a program ends. */
final class Threads {
  private Threads() {}

  static Thread create(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    return thread;
  }

  static void start(String name, Runnable task) {
    create(name, task).start();
  }
}
