// The Produce form's choice among a topic's subjects.
/** @import { SchemaChoice } from "../../millrace.js" */
/** @import { SchemaVersion } from "../app/types.js" */
import { codeOf } from "../app/api.js";
import { field, input, select } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { formatName, topicOf } from "./names.js";
import { listLatest } from "./requests.js";
import { schemaText } from "./text.js";

/**
 * Of a subject in another registry, only the name that it would have is known.
 * @typedef {{ subject: string, latest?: SchemaVersion }} Offer
 */

/**
 * Each field appears once the topic is known to have a subject for it.
 * @param {string} topic
 */
export function schemaChoice(topic) {
  // A topic with several kinds of record has subjects such as TOPIC-com.example.Order.
  const subjects = listLatest(`${topic}-`).then(
    (all) =>
      all
        .filter(({ subject }) => [topic, subject].includes(topicOf(subject)))
        .map((latest) => ({ subject: latest.subject, latest })),
    (error) => (codeOf(error) === "registry_off" ? [{ subject: `${topic}-key` }, { subject: `${topic}-value` }] : []),
  );
  /** @type {(own: string, other: string) => Promise<Offer[]>} */
  const offered = async (own, other) => {
    const all = (await subjects).filter(({ subject }) => subject !== `${topic}-${other}`);
    return own === "key" && !all.some(({ subject }) => subject === `${topic}-key`) ? [] : all;
  };
  return {
    key: choice("Key", `${topic}-key`, offered("key", "value")),
    value: choice("Value", `${topic}-value`, offered("value", "key")),
  };
}

/**
 * @param {string} part
 * @param {string} usual
 * @param {Promise<Offer[]>} offered
 */
function choice(part, usual, offered) {
  const element = h("div", { class: "definition", hidden: true });
  const [message, text] = [input({ placeholder: "The first" }), h("details", { class: "schema-hint" })];
  const messageField = field(`${part}'s message`, message);
  /** @type {Offer | undefined} */
  let picked;
  void offered.then((all) => {
    if (all.length === 0) return;
    const options = all.map(({ subject, latest }) => [
      subject,
      latest ? `${subject}, version ${latest.version} (${formatName(latest.schemaType)})` : subject,
    ]);
    const subject = select([["", "None: store it as it is typed"], ...options], all[0].latest && usual);
    const update = () => {
      picked = all.find((each) => each.subject === subject.value);
      const latest = picked?.latest;
      text.hidden = !latest;
      messageField.hidden = !picked || (latest !== undefined && latest.schemaType !== "PROTOBUF");
      patch(text, h("summary", {}, "Show the schema"), latest && schemaText(latest));
    };
    subject.onchange = update;
    update();
    element.append(h("div", {}, field(`${part} schema`, subject), text), messageField);
    element.hidden = false;
  });
  /** @returns {SchemaChoice | undefined} */
  const chosen = () => {
    const name = (!messageField.hidden && message.value.trim()) || undefined;
    return picked && { subject: picked.subject, version: picked.latest?.version, message: name };
  };
  return { element, chosen };
}
