// Shows the page that the address names.
/** @import { PageContext, Session } from "./types.js" */
import { aclsPage } from "../access/acls.js";
import { auditPage } from "../access/audit.js";
import { AUDIT_TOPIC } from "../access/audit-pages.js";
import { usersPage } from "../access/users.js";
import { clusterPage } from "../pages/cluster.js";
import { groupPage } from "../pages/group.js";
import { groupsPage } from "../pages/groups.js";
import { pipePage } from "../pages/pipe.js";
import { pipesPage } from "../pages/pipes.js";
import { topicPage } from "../pages/topic.js";
import { topicsPage } from "../pages/topics.js";
import { subjectPage } from "../schemas/subject.js";
import { subjectsPage } from "../schemas/subjects.js";
import { h, patch } from "../ui/dom.js";
import { visible } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { empty } from "../ui/parts.js";
import { ignoreRepeats } from "../ui/repeats.js";
import { LOGGED_OUT } from "./api.js";
import { here, href, onNewView } from "./links.js";
import { warn } from "./poll.js";
import { followRights, isEnforced, may } from "./rights.js";
import { loginPage, openSession, userControl } from "./session.js";
import { switchThemeWith } from "./theme.js";

/** @typedef {(context: PageContext) => Node} Page */

/**
 * @typedef {object} Section
 * @property {Parameters<typeof icon>[0]} id
 * @property {string} title
 * @property {Page} list
 * @property {Page} [one]
 * @property {() => boolean} [isOffered]
 */

const SESSION_RETRY_MS = 2000;

const seesCluster = () => may("describe", "cluster");

/** @type {Section[]} */
const SECTIONS = [
  { id: "topics", title: "Topics", list: topicsPage, one: topicPage },
  { id: "groups", title: "Groups", list: groupsPage, one: groupPage, isOffered: () => may("describe", "group") },
  { id: "pipes", title: "Pipes", list: pipesPage, one: pipePage, isOffered: seesCluster },
  { id: "schemas", title: "Schemas", list: subjectsPage, one: subjectPage, isOffered: () => may("describe", "topic") },
  { id: "cluster", title: "Cluster", list: clusterPage, isOffered: seesCluster },
  { id: "users", title: "Users", list: usersPage, isOffered: seesCluster },
  { id: "acls", title: "ACLs", list: aclsPage, isOffered: () => isEnforced() && seesCluster() },
  { id: "audit", title: "Audit", list: auditPage, isOffered: () => may("read", "topic", AUDIT_TOPIC) },
];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const main = byId("page");
/** @type {AbortController | undefined} */
let pageLifetime;
let isLoggedOut = false;
/** @type {Session | null} Null until the broker has answered. */
let session = null;

async function show() {
  const isFirst = !pageLifetime;
  const focused = document.activeElement?.id;
  pageLifetime?.abort();
  pageLifetime = new AbortController();
  for (const dialog of document.querySelectorAll("dialog")) dialog.remove();
  warn(null);
  if (isLoggedOut) return showLogin();

  const { path, query } = here();
  const [id = "topics", name = "", tab = ""] = path;
  const section = SECTIONS.find((each) => each.id === id);
  const page = (name ? section?.one : section?.list) ?? noSuchPage;
  document.title = [visible(name), section?.title, "Millrace"].filter(Boolean).join(" · ");
  const { signal } = pageLifetime;
  /** @param {string} kind */
  const named = (kind) => (id === kind && name ? [name] : []);
  const names = { topic: [AUDIT_TOPIC, ...named("topics")], group: named("groups") };
  // If the broker could not be asked at first, it may well require a login.
  if (session?.required !== false) await followRights(names, signal, show);
  if (signal.aborted) return;
  byId("metrics").hidden = !seesCluster();
  patch(
    byId("sections"),
    SECTIONS.filter((each) => each.isOffered?.() ?? true).map((each) =>
      h("a", { href: href([each.id]), "aria-current": each === section && "page" }, icon(each.id), each.title),
    ),
  );
  main.replaceChildren(page({ name, tab, query, signal }));
  if (isFirst) return;
  scrollTo(0, 0);
  // A control that is on the new page too keeps the focus.
  ((focused && document.getElementById(focused)) || main).focus({ preventScroll: true });
}

/** The address stays as it is, so that the login leads to the page that was asked for. */
function showLogin() {
  document.title = "Log in · Millrace";
  byId("sections").replaceChildren();
  byId("metrics").hidden = true;
  document.querySelector("#logout, #user-name")?.remove();
  main.replaceChildren(loginPage(session));
  main.querySelector(/** @type {"input"} */ ("button.primary, input"))?.focus();
}

/** Asks until the broker answers. Meanwhile the page is shown, and says itself what is wrong. */
async function loadSession() {
  session = await openSession(main);
  if (!session) return void setTimeout(loadSession, SESSION_RETRY_MS);
  // A page that is already shown learns of a missing login from its own requests.
  if (!pageLifetime) isLoggedOut = session.required && !session.user;
  if (session.user && !isLoggedOut) byId("theme").after(userControl(session));
}

function noSuchPage() {
  return empty("There is no such page", h("a", { href: href(["topics"]) }, "Go to the topics"));
}

addEventListener(LOGGED_OUT, () => {
  if (isLoggedOut) return;
  // Only the broker can tell which ways there are to log in.
  if (!session) return location.reload();
  isLoggedOut = true;
  void show();
});
addEventListener("keydown", (event) => {
  const isBusy = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  const search = main.querySelector("input[type=search]");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || isBusy || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
});
ignoreRepeats();
byId("skip").onclick = () => main.focus();
switchThemeWith(byId("theme"));
await loadSession();
onNewView(show);
void show();
