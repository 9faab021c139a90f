/** What every script needs in order to talk to the API. */

/**
 * The cookie comes first, since signing in again in another tab changes the token.
 * @returns {string}
 */
export function csrfToken() {
  const cookie = document.cookie.match(/(?:^|; )replab_csrf=([^;]+)/);
  return cookie?.[1] ?? document.querySelector("meta[name=csrf-token]")?.getAttribute("content") ?? "";
}

/**
 * The sentence in an API error, which is `{detail}` or a list of complaints for each field.
 * @param {unknown} body
 * @param {number} status
 * @returns {string}
 */
export function errorText(body, status) {
  if (status === 401) return "You are signed out. Sign in, then try again.";
  if (body && typeof body === "object") return Object.values(body).flat().join(" ");
  return status ? `The server answered with error ${status}.` : "The server cannot be reached.";
}
