// The users who have a password, and everyone who is logged in to the console.
/** @import { OpenSessions, PageContext, User } from "../app/types.js" */
import { href } from "../app/links.js";
import { isEnforced, may } from "../app/rights.js";
import { h } from "../ui/dom.js";
import { count, time, visible } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { button, card, empty, heading, live, muted } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { openAddUser, openChangePassword, openEndSessions, openRemoveUser, openRevokeToken } from "./user-forms.js";
import { listSessions, listUsers } from "./requests.js";

/** @param {number} ms */
const minute = (ms) => h("span", { class: "whole" }, time(ms).slice(0, 16));

/** @param {string} name */
function aclLink(name) {
  const link = isEnforced() && { href: href(["acls"], { q: name }), title: "Their ACLs" };
  return h("a", { class: "name", ...link }, visible(name));
}

/** @type {(label: string, name: string, open: (name: string) => void, style?: string) => HTMLElement | false} */
const action = (label, name, open, style = "") =>
  may("alter", "cluster") &&
  button(label, () => open(name), { class: `quiet ${style}`, "aria-label": `${label} ${visible(name)}` });

/** @param {PageContext} context */
export function usersPage({ signal }) {
  const [users, sessions] = [userTable(), sessionTable()];
  /** @param {[User[], OpenSessions[]]} loaded */
  const show = ([stored, open]) => {
    users.show(stored);
    sessions.show(open);
  };
  const actions = h(
    "div",
    {},
    isEnforced() && button("Revoke a token", openRevokeToken),
    button([icon("plus"), "Add user"], openAddUser, { class: "primary" }),
  );
  return h(
    "div",
    {},
    heading("Users", { actions: may("alter", "cluster") && actions }),
    live(
      signal,
      { load: () => Promise.all([listUsers(signal), listSessions(signal)]), show },
      !isEnforced() && h("p", { class: "notice" }, "Nobody needs a password until auth.required is on."),
      h("section", { class: "card" }, h("div", { class: "tools" }, users.search()), users.element),
      isEnforced() && card("Logged in", sessions.element),
    ),
  );
}

function userTable() {
  return new Table({
    label: "Users",
    key: (/** @type {User} */ user) => user.name,
    empty: () =>
      empty("No users yet", "Those with a token, a certificate or an identity provider's login need no entry here."),
    columns: [
      { title: "Name", cell: (user) => aclLink(user.name), order: (user) => user.name },
      { title: "Mechanisms", class: "wide", cell: (user) => user.mechanisms.join(", ") },
      { title: "Added", class: "wide", cell: (user) => minute(user.created), order: (user) => user.created },
      {
        title: "Change",
        class: "action",
        cell: ({ name }) => [
          action("Password", name, openChangePassword),
          action("Remove", name, openRemoveUser, "danger"),
        ],
      },
    ],
  });
}

function sessionTable() {
  return new Table({
    label: "Logged in",
    prefix: "sessions-",
    key: (/** @type {OpenSessions} */ open) => open.user,
    empty: () => empty("Nobody is logged in", "Tokens and Kafka connections are not listed here."),
    columns: [
      { title: "User", cell: (open) => aclLink(open.user), order: (open) => open.user },
      { title: "Groups", class: "text wide", cell: ({ groups }) => visible(groups.join(", ")) || muted("none") },
      { title: "Sessions", class: "number wide", cell: (open) => count(open.sessions) },
      { title: "Until", class: "wide", cell: (open) => minute(open.expires), order: (open) => open.expires },
      { title: "Change", class: "action", cell: ({ user }) => action("End sessions", user, openEndSessions, "danger") },
    ],
  });
}
