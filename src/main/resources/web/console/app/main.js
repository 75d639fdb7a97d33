// Shows the page that the address names.
/** @import { PageContext } from "./types.js" */
import { clusterPage } from "../pages/cluster.js";
import { groupPage } from "../pages/group.js";
import { groupsPage } from "../pages/groups.js";
import { pipePage } from "../pages/pipe.js";
import { pipesPage } from "../pages/pipes.js";
import { topicPage } from "../pages/topic.js";
import { topicsPage } from "../pages/topics.js";
import { h, patch } from "../ui/dom.js";
import { visible } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { empty } from "../ui/parts.js";
import { describeSession, LOGGED_OUT } from "./api.js";
import { here, href } from "./links.js";
import { warn } from "./poll.js";
import { loginPage, logoutButton } from "./session.js";
import { switchThemeWith } from "./theme.js";

/** @typedef {(context: PageContext) => Node} Page */

/** @type {{ id: "topics" | "groups" | "pipes" | "cluster", title: string, list: Page, one?: Page }[]} */
const SECTIONS = [
  { id: "topics", title: "Topics", list: topicsPage, one: topicPage },
  { id: "groups", title: "Groups", list: groupsPage, one: groupPage },
  { id: "pipes", title: "Pipes", list: pipesPage, one: pipePage },
  { id: "cluster", title: "Cluster", list: clusterPage },
];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const main = byId("page");
/** @type {AbortController | undefined} */
let pageLifetime;
let isLoggedOut = false;

function show() {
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
  patch(
    byId("sections"),
    SECTIONS.map((each) =>
      h("a", { href: href([each.id]), "aria-current": each === section && "page" }, icon(each.id), each.title),
    ),
  );
  main.replaceChildren(page({ name, tab, query, signal: pageLifetime.signal }));
  if (isFirst) return;
  scrollTo(0, 0);
  // A control that is on the new page too keeps the focus.
  ((focused && document.getElementById(focused)) || main).focus({ preventScroll: true });
}

/** The address stays as it is, so that the login leads to the page that was asked for. */
function showLogin() {
  document.title = "Log in · Millrace";
  byId("sections").replaceChildren();
  document.getElementById("logout")?.remove();
  main.replaceChildren(loginPage());
  main.querySelector("input")?.focus();
}

function noSuchPage() {
  return empty("There is no such page", h("a", { href: href(["topics"]) }, "Go to the topics"));
}

addEventListener(LOGGED_OUT, () => {
  if (isLoggedOut) return;
  isLoggedOut = true;
  show();
});
addEventListener("keydown", (event) => {
  const isBusy = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  const search = main.querySelector("input[type=search]");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || isBusy || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
});
byId("skip").onclick = () => main.focus();
switchThemeWith(byId("theme"));
// If the broker cannot be asked, the page says so itself.
const session = await describeSession().catch(() => null);
isLoggedOut = Boolean(session?.required && !session.user);
if (session?.user) byId("theme").after(logoutButton(session));
addEventListener("hashchange", show);
show();
