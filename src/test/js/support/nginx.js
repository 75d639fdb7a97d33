import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { until } from "./waiting.js";

const MAIN_CONFIG = `daemon off; master_process off; pid nginx.pid; events {}
  http { access_log off; client_body_temp_path body; proxy_temp_path proxy; include site.conf; }`;

/** Runs the shipped nginx.conf on loopback with a certificate of its own, after `edit` has changed its text. */
export async function startNginx(t, port, broker, edit) {
  const folder = mkdtempSync(join(tmpdir(), "millrace-nginx-"));
  const selfSigned = "req -x509 -newkey rsa:2048 -nodes -subj /CN=millrace.test -keyout key.pem -out cert.pem";
  execFileSync("openssl", selfSigned.split(" "), { cwd: folder, stdio: "ignore" });
  const site = readFileSync(new URL("../../../../conf/nginx.conf", import.meta.url), "utf8")
    .replace("127.0.0.1:8080", `127.0.0.1:${broker.port}`)
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replaceAll("/etc/ssl/millrace", folder);
  writeFileSync(join(folder, "nginx.conf"), MAIN_CONFIG);
  writeFileSync(join(folder, "site.conf"), edit(site));
  const nginx = spawn("/usr/sbin/nginx", ["-p", `${folder}/`, "-c", "nginx.conf", "-e", "log"]);
  t.after(async () => {
    if (nginx.kill("SIGKILL")) await once(nginx, "exit");
    rmSync(folder, { recursive: true });
  });
  await until("nginx listens", () => {
    if (nginx.exitCode !== null) assert.fail(readFileSync(join(folder, "log"), "utf8"));
    return existsSync(join(folder, "nginx.pid"));
  });
}
