// Every ACL: who may, or may not, do what.
/** @import { Acl, AclList, PageContext } from "../app/types.js" */
import { may } from "../app/rights.js";
import { h, patch } from "../ui/dom.js";
import { visible } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { badge, button, empty, heading, live, muted } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { openAddAcl, openRemoveAcl, resourceOf, sentenceOf, subjectOf } from "./acl-forms.js";
import { listAcls } from "./requests.js";

/** @param {PageContext} context */
export function aclsPage({ signal }) {
  const actions = h("div");
  const table = new Table({
    label: "ACLs",
    // The search looks in here.
    key: (/** @type {Acl} */ acl) => `${acl.user}\n${sentenceOf(acl)}\n${acl.permission}`,
    empty: () => empty("No ACLs yet", "So far, only super users may do anything."),
    columns: [
      { title: "Who", cell: who, order: (acl) => acl.user },
      {
        title: "Operation",
        cell: ({ permission, operation }) => [
          badge(permission === "allow" ? "good" : "bad", permission),
          " ",
          h("span", { class: "whole" }, operation),
        ],
        order: (acl) => `${acl.permission} ${acl.operation}`,
      },
      {
        title: "On",
        class: "text",
        cell: (acl) => [visible(resourceOf(acl)), acl.host !== "*" && h("small", {}, `only from ${acl.host}`)],
        order: (acl) => `${acl.resource} ${acl.name}`,
      },
      { title: "Change", class: "action", cell: (acl) => may("alter", "cluster") && removeButton(acl) },
    ],
  });

  /** @param {AclList} list */
  const show = ({ acls, operations }) => {
    const add = button([icon("plus"), "Add ACL"], () => openAddAcl(operations), { class: "primary" });
    patch(actions, may("alter", "cluster") && add);
    table.show(acls.sort((a, b) => a.user.localeCompare(b.user) || resourceOf(a).localeCompare(resourceOf(b))));
  };

  const rule = muted("What no ACL allows is denied, and one that denies beats all that allow.");
  const list = h("section", { class: "card" }, h("div", { class: "tools" }, table.search(), rule), table.element);
  return h("div", {}, heading("ACLs", { actions }), live(signal, { load: () => listAcls(signal), show }, list));
}

/** @param {Acl} acl */
function who(acl) {
  const { kind, name } = subjectOf(acl);
  if (kind === "everyone") return muted("everyone");
  return [h("span", { class: "name" }, visible(name)), kind === "group" && badge("info", "group")];
}

/** @param {Acl} acl */
function removeButton(acl) {
  const attributes = { class: "quiet danger", "aria-label": `Remove: ${visible(sentenceOf(acl))}` };
  return button("Remove", () => openRemoveAcl(acl), attributes);
}
