// Light or dark: the system's choice, until the user makes one.
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

/** Fires "change" when the colours have changed. */
export const theme = new EventTarget();

/** @param {HTMLElement} button */
export function switchThemeWith(button) {
  const other = () => ((root.dataset.theme ?? (systemIsDark.matches && "dark")) === "dark" ? "light" : "dark");
  const show = () => {
    const label = other() === "dark" ? "Dark theme" : "Light theme";
    button.replaceChildren(icon(other()), h("span", {}, label));
    button.ariaLabel = label;
    theme.dispatchEvent(new Event("change"));
  };
  button.onclick = () => {
    const chosen = (root.dataset.theme = other());
    show();
    try {
      localStorage.setItem("millrace.theme", chosen);
    } catch {
      // Where storage is forbidden, the choice lasts as long as the page.
    }
  };
  systemIsDark.addEventListener("change", show);
  show();
}
