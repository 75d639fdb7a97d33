// The login page, and the way to log out.
/** @import { Session } from "./types.js" */
import { askAgainNextTime, finishLogin, isBackFromProvider, leaveForProvider } from "../access/provider-login.js";
import { field, input } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { visible } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { button, loading, toast } from "../ui/parts.js";
import { describeSession, logIn, logOut, messageOf } from "./api.js";

/** Why the login at the provider, from which the browser has just come back, has failed. */
let providerFailure = "";

/**
 * Who is logged in, once a login at the provider has ended. Null if the broker cannot be asked.
 * @param {HTMLElement} main
 */
export async function openSession(main) {
  if (isBackFromProvider()) {
    main.replaceChildren(loading("Logging you in…"));
    await finishLogin().catch((error) => (providerFailure = messageOf(error)));
  }
  const session = await describeSession().catch(() => null);
  if (providerFailure && (session?.user || !session?.required)) {
    toast(providerFailure);
    providerFailure = "";
  }
  return session;
}

/**
 * The page is loaded anew after a login or a logout, so that nothing of one user's is left for the next.
 * @param {Session | null} session As it was when the console was opened.
 */
export function loginPage(session) {
  const user = input({ name: "username", autocomplete: "username", required: true });
  const password = input({ name: "password", type: "password", autocomplete: "current-password", required: true });
  const problem = h("p", { class: "problem", role: "alert" });
  const send = h("button", { class: !session?.provider && "primary" }, "Log in");
  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    if (await attempt(send, problem, () => logIn(user.value, password.value))) location.reload();
    else password.select();
  };
  return h(
    "form",
    { class: "card login", onsubmit },
    h("h1", {}, "Log in"),
    session?.user && h("p", { class: "notice" }, "Your session has ended."),
    session?.provider && providerChoice(session.provider),
    [field("User", user), field("Password", password)],
    problem,
    send,
  );
}

/** @param {string} provider */
function providerChoice(provider) {
  const problem = h("p", { class: "problem", role: "alert" }, providerFailure);
  const waiting = h("p", { class: "waiting muted", hidden: true }, h("span", { class: "spinner" }), "Waiting for it…");
  const go = async () => {
    if (choice.ariaDisabled) return;
    waiting.hidden = false;
    await attempt(choice, problem, leaveForProvider);
    // The Back button may show this page again as it was left.
    [waiting.hidden, choice.ariaDisabled] = [true, null];
  };
  const choice = button(h("span", {}, `Log in with ${provider}`), go, { class: "primary" });
  return [choice, waiting, problem, h("p", { class: "divider" }, "or with a password")];
}

/**
 * Runs a button's action unless it is under way, and gives whether it has succeeded.
 * @type {(control: HTMLElement, problem: HTMLElement, action: () => Promise<unknown>) => Promise<boolean>}
 */
async function attempt(control, problem, action) {
  if (control.ariaDisabled) return false;
  control.ariaDisabled = "true";
  problem.textContent = "";
  try {
    await action();
    return true;
  } catch (error) {
    problem.textContent = messageOf(error);
    control.ariaDisabled = null;
    return false;
  }
}

/**
 * The way to log out, or only the user's name where a token or a certificate would go on naming them.
 * @param {Session} session
 */
export function userControl({ user, provider, session }) {
  if (!session) return h("span", { id: "user-name", class: "aside" }, `Logged in as ${visible(user ?? "")}`);
  const reload = () => {
    if (provider) askAgainNextTime();
    location.reload();
  };
  const leave = () => logOut().then(reload, (error) => toast(messageOf(error)));
  const label = `Log out ${visible(user ?? "")}`;
  const attributes = { id: "logout", class: "quiet", "aria-label": label, title: label };
  return button([icon("leave"), h("span", {}, label)], leave, attributes);
}
