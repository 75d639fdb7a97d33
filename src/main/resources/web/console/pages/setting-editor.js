// Changing one of a topic's settings. The broker reads the units, and says what the change would delete.
/** @import { TopicPreview } from "../app/types.js" */
import { changeTopic, messageOf, previewTopic } from "../app/api.js";
import { field, input, openForm, select } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { toast } from "../ui/parts.js";
import { MEANINGS, POLICIES, editable, readable, toSend, unitHint } from "./setting-values.js";

const TYPING_PAUSE_MS = 250;

/** @type {(topic: string, key: string, value: string) => void} */
export function openSettingEditor(topic, key, value) {
  const control = key === "cleanup.policy" ? policyChoice(value) : input({ value: editable(key, value) });
  const isTyped = control instanceof HTMLInputElement;
  const effect = h("div", { class: "effect", "aria-live": "polite" });
  const settings = () => ({ [key]: isTyped ? toSend(key, control.value) : control.value });

  let [asked, timer] = [0, 0];
  const showEffect = async () => {
    const turn = asked;
    let content;
    try {
      content = effectOf(key, await previewTopic(topic, settings()));
    } catch (error) {
      content = h("p", { class: "notice" }, messageOf(error));
    }
    if (turn === asked) patch(effect, content);
  };
  const forgetEffect = () => {
    asked++;
    clearTimeout(timer);
    patch(effect);
  };
  control.addEventListener("input", () => {
    forgetEffect();
    timer = setTimeout(showEffect, TYPING_PAUSE_MS);
  });

  const submit = async () => {
    forgetEffect();
    const change = { settings: settings() };
    const save = async () => {
      await changeTopic(topic, change);
      toast(`Changed ${key}`);
    };
    // Asked anew, since Enter may come before the preview, and the topic may have grown since.
    const preview = await previewTopic(topic, change.settings);
    if (!dialog.open) return;
    if (!preview.deletes.warning) return save();
    dialog.close();
    openForm(
      { title: `Delete records of ${topic}?`, action: "Delete and save", isDangerous: true, submit: save },
      h("p", {}, h("code", {}, key), " becomes ", newValue(key, preview), "."),
      h("p", { class: "problem" }, `${preview.deletes.warning} This cannot be undone.`),
    );
  };
  const dialog = openForm(
    { title: `Change ${key}`, action: "Save", submit },
    h("p", {}, MEANINGS[key], isTyped && " Leave it empty to go back to the default."),
    field("Value", control, unitHint(key)),
    effect,
  );
  if (isTyped) control.select();
}

/** @param {string} value */
function policyChoice(value) {
  const chosen = [...new Set(value.split(",").map((each) => each.trim()))].sort().join();
  const options = [...POLICIES, ["", "Keep everything"]];
  return select(options.map(([policy, label]) => [policy, policy ? `${label} (${policy})` : label]), chosen);
}

/** @type {(key: string, preview: TopicPreview) => HTMLElement} */
const newValue = (key, { settings }) => h("b", {}, key in settings ? readable(key, settings[key]) : "the default");

/** @type {(key: string, preview: TopicPreview) => HTMLElement} */
function effectOf(key, preview) {
  const { warning } = preview.deletes;
  const mayDelete = key.startsWith("retention.") || key === "cleanup.policy";
  const outcome = warning ?? (mayDelete && "No records are deleted now, only as they pass the limits.");
  return h("p", { class: warning ? "problem" : "muted" }, "It becomes ", newValue(key, preview), ". ", outcome);
}
