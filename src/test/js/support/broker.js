import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before } from "node:test";
import { fileURLToPath } from "node:url";
import { until } from "./waiting.js";

export const JAR = fileURLToPath(new URL("../../../../target/millrace.jar", import.meta.url));
export const JAVA = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, "bin", "java") : "java";
const CLUSTER_PORTS = 5;
const CLUSTER_PATIENCE_MS = 120_000;

/** A broker that runs for the whole of the calling test file. */
export function useBroker() {
  const broker = new Broker();
  before(() => broker.start());
  after(() => broker.remove());
  return broker;
}

/** Nodes of one cluster, which end with the test. */
export async function startCluster(t, size, create = (own) => new Broker(own)) {
  const ports = [];
  while (ports.length < size) {
    const first = await freePort(CLUSTER_PORTS);
    if (ports.every((other) => Math.abs(other - first) >= CLUSTER_PORTS)) ports.push(first);
  }
  const members = ports.map((port, index) => `${index + 1}@127.0.0.1:${port}`).join();
  const settings = ports.map((port, index) => ({ node: index + 1, "cluster.port": port, "cluster.members": members }));
  const nodes = settings.map(create);
  t.after(() => Promise.all(nodes.map((node) => node.remove())));
  await Promise.all(nodes.map((node) => node.start(CLUSTER_PATIENCE_MS)));
  return nodes;
}

/** The fat jar as a process, on a loopback port that stays the same across restarts. */
export class Broker {
  #folder = mkdtempSync(join(tmpdir(), "millrace-js-"));
  #settings;
  #process;
  #topics = 0;

  constructor(settings = {}) {
    this.#settings = settings;
  }

  get folder() {
    return this.#folder;
  }

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  async start(patienceMs) {
    assert.ok(existsSync(JAR), `${JAR} is missing; run mvn package first`);
    this.port ??= await freePort();
    const settings = { "data-dir": this.#folder, "tcp.port": 0, "http.port": this.port, ...this.#settings };
    const flags = Object.entries(settings).flatMap(([key, value]) => ["--set", `${key}=${value}`]);
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("MILLRACE_")));
    this.#process = spawn(JAVA, ["-XX:TieredStopAtLevel=1", "-jar", JAR, "serve", ...flags], { env });
    let output = "";
    for (const stream of [this.#process.stdout, this.#process.stderr]) stream.on("data", (text) => (output += text));
    const isReady = async () => {
      assert.equal(this.#process.exitCode, null, output);
      return this.isReady();
    };
    await until("the broker is ready", isReady, patienceMs);
  }

  async isReady() {
    return (await fetch(`${this.url}/health/ready`).catch(() => null))?.ok;
  }

  async kill() {
    if (this.#process?.kill("SIGKILL")) await once(this.#process, "exit");
  }

  async remove() {
    await this.kill();
    rmSync(this.#folder, { recursive: true });
  }

  async http(method, path, body) {
    // A kept connection would be dead after a restart.
    const headers = { "Content-Type": "application/json", Connection: "close" };
    const response = await fetch(this.url + path, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }

  async clientText() {
    const response = await fetch(`${this.url}/millrace.js`, { headers: { Connection: "close" } });
    const text = await response.text();
    assert.ok(response.ok, `GET /millrace.js: ${response.status} ${text}`);
    return text;
  }

  async createTopic({ name = `topic-${++this.#topics}`, partitions = 1, settings } = {}) {
    await this.http("POST", "/v1/topics", { name, partitions, settings });
    return name;
  }

  write(topic, records) {
    return this.http("POST", `/v1/topics/${topic}/records`, { records });
  }

  /** Writes each number as a value, dealt out over the partitions. */
  writeNumbers(topic, numbers, partitions = 1) {
    return this.write(topic, numbers.map((value) => ({ value, partition: value % partitions })));
  }

  async readValues(topic) {
    const page = await this.http("GET", `/v1/topics/${topic}/records?limit=1000`);
    return page.records.map((record) => record.value);
  }
}

/** From below the range that outgoing connections use, so that none takes it during a restart. */
export async function freePort(inARow = 1) {
  for (;;) {
    const port = 15_000 + Math.floor(Math.random() * 15_000);
    try {
      for (let step = 0; step < inARow; step++) {
        const probe = createServer().listen(port + step, "127.0.0.1");
        await once(probe, "listening");
        await once(probe.close(), "close");
      }
      return port;
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}
