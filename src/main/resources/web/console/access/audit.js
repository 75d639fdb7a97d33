// The audit trail: who did or tried what, newest first.
/** @import { AuditEntry, PageContext } from "../app/types.js" */
/** @import { Tone } from "../ui/parts.js" */
/** @import { AuditPage, AuditSearch } from "./audit-pages.js" */
import { ApiError, codeOf } from "../app/api.js";
import { go, hereWith, href } from "../app/links.js";
import { field, input } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { count, time, visible } from "../ui/format.js";
import { badge, empty, heading, live, muted } from "../ui/parts.js";
import { AUDIT_TOPIC, filterOf, newestPage, pageBefore } from "./audit-pages.js";

const COLUMNS = ["Time", "User", "Action", "Resource", "Outcome"];
const MAX_DETAIL_CHARACTERS = 300;
/** @type {Record<string, Tone>} */
const TONES = { done: "good", refused: "bad", failed: "warn", unknown: "warn" };

/** @param {PageContext} context */
export function auditPage({ query, signal }) {
  const [user, action, resource] = ["user", "action", "resource"].map((name) => query.get(name) ?? "");
  const search = { user, action, resource, refused: query.has("refused") };
  const filter = filterOf(search);
  const before = /^\d+$/.test(query.get("before") ?? "") ? Number(query.get("before")) : undefined;
  const [list, footer] = [h("div", { class: "scroll" }), h("footer")];
  /** @type {AuditPage | undefined} */
  let shown;

  const load = async () => {
    try {
      if (before === undefined) return await newestPage(filter, shown, signal);
      return shown ?? (await pageBefore(filter, before, signal));
    } catch (error) {
      if (codeOf(error) !== "unknown_topic") throw error;
      throw new ApiError("no_audit", "It is turned off by audit.enabled, or the cluster is still forming.");
    }
  };

  /** @param {AuditPage} page */
  const show = (page) => {
    if (page === shown) return;
    const { entries, older } = (shown = page);
    const head = h("thead", {}, h("tr", {}, COLUMNS.map((title) => h("th", { scope: "col" }, title))));
    const table = h("table", { class: "audit", "aria-label": "Audit trail" }, head, h("tbody", {}, entries.map(line)));
    const rest = older !== undefined && "That is among the entries searched so far. Older searches on.";
    patch(list, entries.length > 0 ? table : empty(filter ? "Nothing matches" : "No entries", rest));
    patch(
      footer,
      h("span", {}, older === undefined && entries.length > 0 && "The trail has nothing older."),
      before !== undefined && h("a", { class: "button", href: hereWith({ before: "" }) }, "Newest"),
      older !== undefined && h("a", { id: "older", class: "button", href: hereWith({ before: older }) }, "Older"),
    );
    footer.hidden = footer.textContent === "";
  };

  const beside = before === undefined && badge("good", [h("span", { class: "pulse" }), "live"]);
  const content = h("section", { class: "card" }, searchForm(search), h("div", { class: "table" }, list, footer));
  return h("div", {}, heading("Audit trail", { beside }), live(signal, { load, show }, content));
}

/** @param {AuditSearch} search */
function searchForm(search) {
  /** @param {"user" | "action" | "resource"} name */
  const text = (name) => input({ id: name, type: "search", value: search[name], placeholder: "Any" });
  const [user, action, resource] = [text("user"), text("action"), text("resource")];
  const refused = h("input", { id: "refused", type: "checkbox", checked: search.refused });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const texts = Object.fromEntries([user, action, resource].map((control) => [control.id, control.value.trim()]));
    go(href(["audit"], { ...texts, refused: refused.checked ? "true" : "" }));
  };
  const form = h(
    "form",
    { class: "audit-search", role: "search", onsubmit },
    [field("User", user), field("Action", action), field("Resource", resource)],
    h("label", {}, refused, "Refusals only"),
    h("button", { id: "apply" }, "Apply"),
  );
  refused.onchange = () => form.requestSubmit();
  return form;
}

/** @param {AuditEntry} entry */
function line(entry) {
  const [day, clock] = time(entry.time).split(" ");
  const cells = [
    [h("span", {}, clock), " ", h("small", {}, day)],
    [entry.user === null ? muted("nobody") : visible(entry.user), entry.address && h("small", {}, entry.address)],
    [h("code", {}, entry.action), entry.count > 1 && h("small", {}, `${count(entry.count)} times`)],
    [visible(entry.resource), detailOf(entry)],
    badge(TONES[entry.outcome] ?? "plain", entry.outcome, entry.error),
  ];
  return h("tr", { "data-key": entry.offset }, cells.map((cell) => h("td", {}, cell)));
}

/** @param {AuditEntry} entry */
function detailOf({ detail = {}, outcome, error, offset }) {
  const facts = Object.entries({ ...(outcome !== "refused" && error && { error }), ...detail });
  const text = facts
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");
  if (text.length <= MAX_DETAIL_CHARACTERS) return text && h("small", {}, visible(text));
  const whole = href(["topics", AUDIT_TOPIC, "records"], { from: "offset", offset, record: `0-${offset}` });
  return h("small", {}, visible(text.slice(0, MAX_DETAIL_CHARACTERS)), "… ", h("a", { href: whole }, "Show all"));
}
