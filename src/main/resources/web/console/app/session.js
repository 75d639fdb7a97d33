// The login page, and the way to log out.
/** @import { Session } from "./types.js" */
import { field, input } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { visible } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { button, toast } from "../ui/parts.js";
import { logIn, logOut, messageOf } from "./api.js";

/** The page is loaded anew after a login or a logout, so that nothing of one user's is left for the next. */
export function loginPage() {
  const user = input({ name: "username", autocomplete: "username", required: true });
  const password = input({ name: "password", type: "password", autocomplete: "current-password", required: true });
  const problem = h("p", { class: "problem", role: "alert" });
  const send = h("button", { class: "primary" }, "Log in");
  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    if (send.ariaDisabled) return;
    send.ariaDisabled = "true";
    problem.textContent = "";
    try {
      await logIn(user.value, password.value);
      location.reload();
    } catch (error) {
      problem.textContent = messageOf(error);
      send.ariaDisabled = null;
      password.select();
    }
  };
  const fields = [field("User", user), field("Password", password)];
  return h("form", { class: "card login", onsubmit }, h("h1", {}, "Log in"), fields, problem, send);
}

/** @param {Session} session */
export function logoutButton({ user }) {
  const leave = () => logOut().then(() => location.reload(), (error) => toast(messageOf(error)));
  const label = `Log out ${visible(user ?? "")}`;
  return button([icon("leave"), h("span", {}, label)], leave, { id: "logout", class: "quiet", "aria-label": label });
}
