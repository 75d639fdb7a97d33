import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { JAR, JAVA } from "./broker.js";

async function tcpAddressOf(broker) {
  const { node, nodes } = await broker.http("GET", "/v1/cluster");
  return Object.values(nodes.find((each) => each.node === node).listeners)[0];
}

/** What a command of the jar prints. */
export async function millrace(broker, ...args) {
  const command = ["-XX:TieredStopAtLevel=1", "-jar", JAR, ...args, "--server", await tcpAddressOf(broker)];
  return (await promisify(execFile)(JAVA, command)).stdout;
}

/** Writes the values in one transaction, whose marker then ends the partition. */
export async function writeInTransaction(broker, topic, values) {
  const args = ["-P", "-b", await tcpAddressOf(broker), "-t", topic, "-X", `transactional.id=${topic}`];
  const running = promisify(execFile)("kcat", args);
  running.child.stdin.end(values.join("\n"));
  await running;
}

/** kcat as a member of the group, until `stop` or the test's end. The settings are librdkafka's. */
export async function startConsumer(t, broker, group, topic, ...settings) {
  const options = settings.flatMap((setting) => ["-X", setting]);
  const args = ["-u", "-q", "-b", await tcpAddressOf(broker), ...options, "-G", group, topic];
  const kcat = spawn("kcat", args, { stdio: ["ignore", "pipe", "ignore"] });
  const values = [];
  createInterface(kcat.stdout).on("line", (value) => values.push(value));
  t.after(() => kcat.kill("SIGKILL"));
  await once(kcat, "spawn");
  return { values, signal: (name) => kcat.kill(name), stop: () => kcat.kill() && once(kcat, "exit") };
}
