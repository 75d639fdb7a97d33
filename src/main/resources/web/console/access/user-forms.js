// Adding and removing users, changing a password, and taking back sessions and tokens.
import { confirmDeletion, field, fieldRow, input, openForm, select, shownFor, timeInput } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { toast } from "../ui/parts.js";
import { addUser, changePassword, endSessions, removeUser, revokeToken } from "./requests.js";

const YEAR_MS = 365 * 86_400_000;

export function openAddUser() {
  const name = input({ required: true });
  const password = newPassword();
  const submit = async () => {
    await addUser(name.value.trim(), password.read());
    toast(`Added ${name.value.trim()}`);
  };
  openForm(
    { title: "Add a user", action: "Add", submit },
    field("Name", name, "A new user may do only what ACLs allow to this name, or to everyone."),
    password.fields,
  );
}

/** @param {string} name */
export function openChangePassword(name) {
  const password = newPassword();
  const submit = async () => {
    await changePassword(name, password.read());
    toast(`Changed the password of ${name}`);
  };
  openForm(
    { title: `Change the password of ${name}`, action: "Change", submit },
    h("p", {}, "This ends their console sessions. Their Kafka connections and tokens go on."),
    // Or a password manager would take the new password for the administrator's own.
    input({ hidden: true, autocomplete: "username", value: name }),
    password.fields,
  );
  password.first.focus();
}

/** @param {string} name */
export function openRemoveUser(name) {
  const submit = async () => {
    await removeUser(name);
    toast(`Removed ${name}`);
  };
  const loss = "Their connections, tokens and pipes end, and the ACLs that allow them anything go.";
  confirmDeletion({ kind: "user", verb: "Remove", name, loss, submit });
}

/** @param {string} name */
export function openEndSessions(name) {
  const submit = async () => {
    await endSessions(name);
    toast(`Ended the sessions of ${name}`);
  };
  openForm(
    { title: `End the sessions of ${name}?`, action: "End sessions", isDangerous: true, submit },
    h("p", {}, "They are logged out of the console everywhere, and can log in again."),
  );
}

export function openRevokeToken() {
  const by = select([["token", "The token itself"], ["jti", "Its id (jti)"]]);
  const token = h("textarea", { rows: 5, required: true, autocomplete: "off", spellcheck: "false" });
  const jti = input({ required: true });
  const until = timeInput(Math.floor(Date.now() / 60_000) * 60_000 + YEAR_MS, { required: true });
  const submit = async () => {
    const byId = { jti: jti.value.trim(), expires: new Date(until.value).getTime() };
    await revokeToken(by.value === "token" ? { token: token.value.trim() } : byId);
    toast("Revoked the token");
  };
  openForm(
    { title: "Revoke a token", action: "Revoke", isDangerous: true, submit },
    h("p", {}, "It stops working on every node, also on open connections. This cannot be undone."),
    field("Find it by", by),
    shownFor(by, ["token"], field("Token", token)),
    shownFor(by, ["jti"], fieldRow(field("Id", jti), field("Refuse it until", until, "At least until it expires."))),
  );
}

function newPassword() {
  const [first, second] = [1, 2].map(() => input({ type: "password", autocomplete: "new-password", required: true }));
  const read = () => {
    if (first.value !== second.value) throw new Error("The two passwords differ.");
    return first.value;
  };
  const fields = [field("Password", first, "At least 8 characters."), field("Password again", second)];
  return { first, read, fields };
}
