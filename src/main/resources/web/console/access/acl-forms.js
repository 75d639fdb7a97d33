// Adding and removing ACLs, and putting one into words.
/** @import { Acl, AclList } from "../app/types.js" */
import { field, fieldRow, input, openForm, select, shownFor } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { plural, visible } from "../ui/format.js";
import { toast } from "../ui/parts.js";
import { addAcl, removeAcl } from "./requests.js";

const SUBJECTS = [["User:", "A user"], ["Group:", "A token's group or role"], ["*", "Everyone who logs in"]];
const PERMISSIONS = [["allow", "Allow"], ["deny", "Deny"]];
const RESOURCES = [
  ["topic", "Topics"],
  ["group", "Consumer groups"],
  ["transactional-id", "Transactional ids"],
  ["cluster", "The cluster"],
];
const MATCHES = [["literal", "With this name"], ["prefix", "With this prefix"], ["*", "All"]];
/** @type {Record<string, string>} */
const NOUNS = { topic: "topic", group: "consumer group", "transactional-id": "transactional id" };

/** @param {Acl} acl */
export function subjectOf({ user }) {
  const kind = user === "*" ? "everyone" : user.startsWith("Group:") ? "group" : "user";
  return { kind, name: user.replace(/^(User|Group):/, "") };
}

/** @param {Acl} acl */
export function resourceOf({ resource, name, prefix }) {
  if (resource === "cluster") return "the cluster";
  if (prefix) return `${NOUNS[resource]}s that start with ${name}`;
  return name === "*" ? `every ${NOUNS[resource]}` : `${NOUNS[resource]} ${name}`;
}

/** @param {Acl} acl */
export function sentenceOf(acl) {
  const { kind, name } = subjectOf(acl);
  const subject = kind === "everyone" ? kind : `${kind} ${name}`;
  const from = acl.host === "*" ? "" : ` from ${acl.host}`;
  return `${acl.permission === "allow" ? "Allow" : "Deny"} ${subject} ${acl.operation} on ${resourceOf(acl)}${from}`;
}

/** @param {AclList["operations"]} operations Those that mean something for each kind of resource. */
export function openAddAcl(operations) {
  const [subject, permission, resource, match] = [SUBJECTS, PERMISSIONS, RESOURCES, MATCHES].map((all) => select(all));
  const [user, name] = [1, 2].map(() => input({ required: true }));
  const host = input({ placeholder: "Any" });
  const choices = h("div", { class: "choices" });
  const nameField = field("Resource name", name);
  const matchField = field("Which", match);
  const update = () => {
    user.placeholder = subject.value === "User:" ? "ann, or provider:ann" : "";
    matchField.hidden = resource.value === "cluster";
    nameField.hidden = name.disabled = matchField.hidden || match.value === "*";
  };
  /** @param {string} value */
  const checkbox = (value) => h("label", {}, h("input", { type: "checkbox", value }), value);
  const listOperations = () => choices.replaceChildren(...operations[resource.value].map(checkbox), checkbox("all"));
  for (const choice of [subject, resource, match]) choice.addEventListener("change", update);
  resource.addEventListener("change", listOperations);
  listOperations();

  const submit = async () => {
    const chosen = [...choices.querySelectorAll("input")].filter((box) => box.checked).map((box) => box.value);
    if (chosen.length === 0) throw new Error("Choose at least one operation.");
    const names = { name: match.value === "*" ? "*" : name.value.trim(), prefix: match.value === "prefix" };
    const acl = {
      user: subject.value === "*" ? "*" : subject.value + user.value.trim(),
      permission: permission.value,
      resource: resource.value,
      ...(resource.value !== "cluster" && names),
      host: host.value.trim() || "*",
    };
    // Adding one again changes nothing, so the form can be sent again after an error.
    for (const operation of chosen) await addAcl({ ...acl, operation });
    toast(`Added ${plural(chosen.length, "ACL")}`);
  };
  openForm(
    { title: "Add an ACL", action: "Add", submit },
    fieldRow(field("Permission", permission), field("For", subject)),
    fieldRow(shownFor(subject, ["User:", "Group:"], field("Name", user)), field("Only from this IP", host)),
    fieldRow(field("On", resource), matchField),
    nameField,
    h("fieldset", {}, h("legend", {}, "Operations"), choices),
    shownFor(resource, ["cluster"], h("p", { class: "notice" }, "Whoever may alter it can grant every right.")),
  );
  update();
}

/** @param {Acl} acl */
export function openRemoveAcl(acl) {
  const submit = async () => {
    await removeAcl(acl);
    toast("Removed the ACL");
  };
  openForm(
    { title: "Remove this ACL?", action: "Remove", isDangerous: true, submit },
    h("p", { class: "text" }, visible(sentenceOf(acl))),
  );
}
