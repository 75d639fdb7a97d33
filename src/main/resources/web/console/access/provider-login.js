// The trip to an OpenID Connect provider and back. It returns to the console's address, with its answer in the query.
import { beginProviderLogin, finishProviderLogin } from "./requests.js";

/** The view to go back to. It is only ever what follows the #, so it cannot lead to another site. */
const RETURN_KEY = "millrace-return";
/** Set by a logout, after which the provider must not let the same person straight back in. */
const ASK_AGAIN_KEY = "millrace-ask-again";

const redirectUri = () => location.origin + location.pathname;

export async function leaveForProvider() {
  const { url } = await beginProviderLogin({ redirectUri: redirectUri(), askAgain: ASK_AGAIN_KEY in localStorage });
  sessionStorage.setItem(RETURN_KEY, location.hash.slice(1));
  location.assign(url);
}

export const isBackFromProvider = () => new URLSearchParams(location.search).has("state");

/** Restores the address first, so that the code stays out of the history, and a reload does not use it again. */
export async function finishLogin() {
  const answer = new URLSearchParams(location.search);
  history.replaceState(null, "", `${redirectUri()}#${sessionStorage.getItem(RETURN_KEY) ?? "/"}`);
  sessionStorage.removeItem(RETURN_KEY);
  const [state, code, error, errorDescription] = ["state", "code", "error", "error_description"].map((name) =>
    answer.get(name),
  );
  await finishProviderLogin({ redirectUri: redirectUri(), state, code, error, errorDescription });
  localStorage.removeItem(ASK_AGAIN_KEY);
}

export function askAgainNextTime() {
  localStorage.setItem(ASK_AGAIN_KEY, "true");
}
