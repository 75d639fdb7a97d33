import { once } from "node:events";
import { connect, createServer } from "node:net";

/** A loopback TCP proxy that fails as networks do. It ends with the test. */
export async function openProxy(t, broker) {
  const proxy = new FaultyProxy(broker.port);
  await proxy.listen();
  t.after(() => proxy.close());
  return proxy;
}

class FaultyProxy {
  #links = new Set();
  #isRefusing = false;
  #server = createServer({ noDelay: true }, (client) => this.#accept(client));
  #port;
  #bytesASecond = Infinity;
  /** How long bytes take in each direction. Set it before the first connection. */
  delayMs = 0;

  constructor(port) {
    this.#port = port;
  }

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
  }

  /** Closes the present connections. */
  cut() {
    for (const link of this.#links) link.close();
  }

  /** Closes the present connections, and every new one until `restore`. */
  goDown() {
    this.#isRefusing = true;
    this.cut();
  }

  restore() {
    this.#isRefusing = false;
  }

  /** The present connections stay open, but what the broker sends on them is lost. */
  loseAnswers() {
    for (const link of this.#links) link.losesAnswers = true;
  }

  /** The present connections stay open, but what the client sends on them is lost. */
  loseRequests() {
    for (const link of this.#links) link.losesRequests = true;
  }

  /** What the broker sends on each connection takes as long as at this rate. */
  slowTo(bytesASecond) {
    this.#bytesASecond = bytesASecond;
  }

  close() {
    this.cut();
    this.#server.close();
  }

  #pass(bytes, broker, client) {
    if (this.#bytesASecond === Infinity) return client.write(bytes);
    broker.pause();
    setTimeout(() => client.write(bytes, () => broker.resume()), (1000 * bytes.length) / this.#bytesASecond);
  }

  #accept(client) {
    if (this.#isRefusing) return client.destroy();
    const broker = connect({ host: "127.0.0.1", port: this.#port, noDelay: true });
    const link = {
      close: () => {
        client.destroy();
        broker.end();
        this.#links.delete(link);
      },
    };
    this.#links.add(link);
    const delayed = (write) => (this.delayMs ? setTimeout(write, this.delayMs) : write());
    client.on("data", (bytes) => link.losesRequests || delayed(() => broker.write(bytes)));
    broker.on("data", (bytes) => link.losesAnswers || delayed(() => this.#pass(bytes, broker, client)));
    for (const socket of [client, broker]) socket.on("error", link.close).on("close", link.close);
  }
}
