// Creating, steering and deleting pipes.
/** @import { Pipe } from "../app/types.js" */
import { commandPipe, createPipe, deletePipe, messageOf } from "../app/api.js";
import { go, href } from "../app/links.js";
import { confirmDeletion, field, fieldRow, input, openForm, select, shownFor } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { button, toast } from "../ui/parts.js";
import { HINTS } from "./pipe-editor.js";
import { pipePreview } from "./pipe-preview.js";

const KINDS = [
  ["topics", "Topic to topic"],
  ["json", "Any, as JSON"],
];

export function openCreatePipe() {
  const [name, from, to] = [1, 2, 3].map(() => input({ required: true }));
  const [filter, map, mapKey, deadLetters] = [1, 2, 3, 4].map(() => input({ placeholder: "None" }));
  const kind = select(KINDS);
  const example = '{\n  "from": { "topic": "quakes" },\n  "to": { "folder": "/srv/quakes" }\n}';
  const json = h("textarea", { rows: 10, spellcheck: "false", required: true, placeholder: example });
  /** @param {HTMLInputElement} typed */
  const given = (typed) => typed.value.trim() || undefined;
  const fromFields = () => ({
    from: { topic: given(from) },
    filter: given(filter),
    map: given(map),
    "map-key": given(mapKey),
    to: { topic: given(to) },
    "dead-letters": given(deadLetters),
  });
  const definition = () => (kind.value === "json" ? JSON.parse(json.value) : fromFields());
  const submit = async () => {
    const pipe = await createPipe({ ...definition(), name: given(name) });
    go(href(["pipes", pipe.name]));
    toast(`Created ${pipe.name}`);
  };
  const topicFields = h(
    "div",
    { class: "stack" },
    fieldRow(field("From topic", from), field("To topic", to)),
    field("Filter (CEL)", filter, HINTS.filter),
    field("Map (CEL)", map, HINTS.map),
    field("Map key (CEL)", mapKey, HINTS["map-key"]),
    field("Dead-letter topic", deadLetters, HINTS["dead-letters"]),
  );
  const fields = h(
    "div",
    { class: "stack" },
    fieldRow(field("Name", name), field("Kind", kind)),
    shownFor(kind, ["topics"], topicFields),
    shownFor(kind, ["json"], field("Definition", json, "It may reach only what the config file allows.")),
  );
  const preview = pipePreview(definition, fields);
  openForm({ title: "Create a pipe", action: "Create", kind: "drawer", submit }, fields, preview);
}

/** @type {(pipe: Pipe, style: string) => HTMLElement} */
export function pauseButton({ name, state }, style) {
  const isStopped = state === "paused" || state === "failed";
  const [label, done] = isStopped ? ["Resume", "Resumed"] : ["Pause", "Paused"];
  const act = () =>
    commandPipe(name, isStopped ? "resume" : "pause").then(
      () => toast(`${done} ${name}`),
      (error) => toast(messageOf(error)),
    );
  return button(label, act, { class: style, "data-key": "pause", "aria-label": `${label} ${name}` });
}

/** @param {Pipe} pipe */
export function openResend({ name }) {
  const submit = async () => {
    await commandPipe(name, "resend");
    toast(`Sending the dead letters of ${name} again`);
  };
  openForm(
    { title: "Resend the dead letters?", action: "Resend", submit },
    h("p", {}, "They go through the pipe again. One that fails again becomes a dead letter anew."),
  );
}

/** @param {Pipe} pipe */
export function openAdopt({ name }) {
  const submit = async () => {
    await commandPipe(name, "adopt");
    toast(`You now own ${name}`);
  };
  openForm(
    { title: `Adopt ${name}?`, action: "Adopt", submit },
    h("p", {}, "It has no user whose rights it can use. It will act as you, and go on from its position."),
  );
}

/** @param {Pipe} pipe */
export function openDeletePipe({ name }) {
  const submit = async () => {
    await deletePipe(name);
    go(href(["pipes"]));
    toast(`Deleted ${name}`);
  };
  confirmDeletion({ kind: "pipe", name, loss: "What it has delivered stays, but its position is forgotten.", submit });
}
