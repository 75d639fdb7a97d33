"""Starts, measures, kills and restarts real brokers on loopback: Millrace, Apache Kafka, or one NATS server."""

import os
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from programs import BENCH, JAR, launch_bridge


def free_port_block() -> int:
    """The first of 400 ports, below the ephemeral range, that nothing here is likely to hold."""
    for base in range(22000 + os.getpid() % 20 * 400, 32000, 400):
        try:
            with socket.create_server(("127.0.0.1", base)):
                return base
        except OSError:
            continue
    raise RuntimeError("no free ports between 22000 and 32000")


def serves_metadata(port: int, nodes: int) -> bool:
    """True once a Kafka Metadata request on this port lists `nodes` brokers."""
    request = struct.pack(">hhihi", 3, 1, 1, -1, 0)
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=2) as connection:
            connection.sendall(struct.pack(">i", len(request)) + request)
            reply = connection.makefile("rb").read(12)
        return len(reply) == 12 and struct.unpack(">iii", reply)[2] >= nodes
    except OSError:
        return False


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Cluster:
    """`nodes` broker processes, numbered from 1. Use it in a `with` block."""

    def __init__(self, kind: str, nodes: int = 1, settings: dict[str, str] | None = None,
                 launcher: tuple[str, ...] = ()):
        self.kind, self.nodes, self.settings = kind, nodes, settings or {}
        self.launcher = launcher
        self.ids = range(1, nodes + 1)
        self.base = free_port_block()
        self.dir = Path(tempfile.mkdtemp(prefix=f"{kind}-"))
        self.processes: dict[int, subprocess.Popen] = {}
        self.bootstrap = ",".join(f"127.0.0.1:{self.port(n)}" for n in self.ids)

    def port(self, node: int = 1) -> int:
        return self.base + node - 1

    def http(self, node: int = 1) -> str:
        return f"127.0.0.1:{self.base + 200 + node}"

    def data_dir(self, node: int = 1) -> Path:
        return self.dir / str(node) / "data"

    def launch(self, node: int) -> None:
        environment = dict(os.environ)
        if self.kind == "kafka":
            environment["KAFKA_EXTRA"] = "\n".join(f"{k}={v}" for k, v in self.settings.items())
            command = [BENCH / "kafka/run", self.dir / str(node), self.base, node, self.nodes]
        elif self.kind == "nats":
            # The load generator does not answer its pings.
            (self.dir / "nats.conf").write_text(
                f'listen: "{self.bootstrap}"\nping_interval: "1h"\n'
                f'websocket {{ listen: "{self.http()}", no_tls: true }}\n')
            command = [shutil.which("nats-server") or "/usr/sbin/nats-server", "--config", "nats.conf"]
        else:
            command = [*self.launcher, "java", "-jar", JAR, "serve"]
            for key, value in self.millrace_settings(node).items():
                command += ["--set", f"{key}={value}"]
        with open(self.dir / f"{node}.log", "ab") as log:
            self.processes[node] = subprocess.Popen(
                [str(word) for word in command], env=environment, cwd=self.dir,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def millrace_settings(self, node: int) -> dict[str, object]:
        settings: dict[str, object] = {
            "node": node, "data-dir": self.data_dir(node),
            "tcp.port": self.port(node), "http.port": self.http(node).split(":")[1]}
        if self.nodes > 1:
            ports = {n: self.base + 300 + 10 * n for n in self.ids}
            settings["cluster.port"] = ports[node]
            settings["cluster.members"] = ",".join(f"{n}@127.0.0.1:{p}" for n, p in ports.items())
        return settings | self.settings

    def is_ready(self, node: int, brokers: int) -> bool:
        if self.kind == "nats":
            return is_listening(self.port(node))
        if "auth.required" in self.settings:  # Metadata would need a login.
            return b" is serving " in (self.dir / f"{node}.log").read_bytes()
        return serves_metadata(self.port(node), brokers)

    def await_ready(self, node: int, brokers: int = 1, seconds: float = 90) -> None:
        deadline = time.monotonic() + seconds
        while not self.is_ready(node, brokers):
            if self.processes[node].poll() is not None or time.monotonic() > deadline:
                tail = (self.dir / f"{node}.log").read_text(errors="replace")[-2000:]
                raise RuntimeError(f"{self.kind} node {node} did not start:\n{tail}")
            time.sleep(0.02)

    def await_offsets(self, topic: str, partitions: int) -> None:
        """Until ListOffsets v1 gives the end of every partition."""
        head = struct.pack(f">hhihiih{len(topic)}si", 2, 1, 1, -1, -1, 1, len(topic), topic.encode(), partitions)
        request = head + b"".join(struct.pack(">iq", partition, -1) for partition in range(partitions))
        with socket.create_connection(("127.0.0.1", self.port())) as connection:
            replies = connection.makefile("rb")
            while True:
                connection.sendall(struct.pack(">i", len(request)) + request)
                reply = replies.read(int.from_bytes(replies.read(4), "big"))
                if not any(error for _, error, _, _ in struct.iter_unpack(">ihqq", reply[-22 * partitions:])):
                    return
                time.sleep(0.01)

    def start(self, node: int = 1) -> None:
        self.launch(node)
        self.await_ready(node)

    @contextmanager
    def websockets(self, topic: str) -> Iterator[None]:
        """Gives Kafka its bridge for the topic. Among the cluster's processes, its CPU is counted."""
        if self.kind != "kafka":
            yield
            return
        port = self.http().split(":")[1]
        bridge = self.processes[0] = launch_bridge(f"127.0.0.1:{self.port()}", topic, port)
        try:
            while not is_listening(int(port)):
                if bridge.poll() is not None:
                    raise RuntimeError("the bridge did not start")
                time.sleep(0.1)
            yield
        finally:
            bridge.kill()
            del self.processes[0]

    def signal(self, node: int, number: signal.Signals) -> None:
        self.processes[node].send_signal(number)
        if number in (signal.SIGKILL, signal.SIGTERM):
            self.processes[node].wait(60)

    def pids(self) -> list[int]:
        return [process.pid for process in self.processes.values()]

    def rss_mb(self, field: str = "VmRSS") -> float:
        lines = (line for pid in self.pids() for line in open(f"/proc/{pid}/status"))
        return sum(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024

    def cpu_seconds(self) -> float:
        stats = (Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split() for pid in self.pids())
        return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")

    def open_files(self) -> int:
        return sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in self.pids())

    def live_heap_mb(self) -> float:
        """What a full collection leaves."""
        totals = (subprocess.check_output(["jcmd", str(pid), "GC.class_histogram"]).split()[-1] for pid in self.pids())
        return sum(map(int, totals)) / 2**20

    def __enter__(self) -> "Cluster":
        try:
            for node in self.ids:
                self.launch(node)
            for node in self.ids:
                self.await_ready(node, self.nodes)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            process.kill()
            process.wait()
        if os.environ.get("KEEP"):
            print(f"logs and data kept in {self.dir}")
        else:
            shutil.rmtree(self.dir, ignore_errors=True)
