// @ts-check
// Keeps the page up to date, filters as the reader types, and keeps the token of the printed URL.
"use strict";

const pollInterval = 700;
const typingPause = 120;
const requestTimeout = 50_000;
const noticeLife = 6000;
const tokenKey = "token";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));

let timer = 0;
let request = new AbortController();

/**
 * Keeps the token in storage, and takes out of the URL what must not be pasted into a chat.
 *
 * @returns {void}
 */
function tidyURL() {
  const url = new URL(location.href);
  const token = url.searchParams.get(tokenKey);
  // A link with a wrong token must not replace the right one.
  if (token && document.body.hasAttribute("data-unlocked")) {
    localStorage.setItem(tokenKey, token);
  }
  url.searchParams.delete(tokenKey);
  url.searchParams.delete("asked");
  history.replaceState(null, "", url);
}

/**
 * @param {number} delay
 * @returns {void}
 */
function refreshIn(delay) {
  request.abort();
  clearTimeout(timer);
  if (main.dataset.version !== undefined && !document.hidden) {
    timer = setTimeout(refresh, delay);
  }
}

/** @returns {Promise<void>} */
async function refresh() {
  const { signal } = (request = new AbortController());
  const began = performance.now();
  try {
    const response = await fetch(location.href, {
      headers: { "Helmrun-Version": main.dataset.version || "none" },
      signal: AbortSignal.any([signal, AbortSignal.timeout(requestTimeout)]),
    });
    show(response, await response.text());
  } catch {
    if (signal.aborted) {
      return;
    }
    showOffline("The connection to helmrun is lost. Check that helmrun ui is still running, and your network.");
  }
  // A page that is slow to make is asked for less often.
  refreshIn(Math.max(pollInterval, performance.now() - began));
}

/**
 * @param {Response} response
 * @param {string} html
 * @returns {void}
 */
function show(response, html) {
  if (response.status === 204) {
    offline.hidden = true;
    return;
  }
  // A parsed document runs no script, and its nodes don't when they are moved here.
  const page = new DOMParser().parseFromString(html, "text/html");
  const fresh = page.querySelector("main[id=main]");
  if (!fresh || response.status >= 500) {
    const words = [...page.querySelectorAll("#problem h2, #problem p:not(:has(a))")].map((part) => part.textContent);
    showOffline(words.join(". ") || `helmrun answers with error ${response.status}.`);
    return;
  }
  if (response.redirected) {
    history.replaceState(null, "", response.url);
  }
  // A page that says that the sign-in has ended has no version, and must still be asked for again.
  fresh.setAttribute("data-version", fresh.getAttribute("data-version") ?? "");
  offline.hidden = true;
  document.title = page.title;
  keepingPlace(main, () => morph(main, fresh));
}

/**
 * @param {string} cause
 * @returns {void}
 */
function showOffline(cause) {
  const text = `${cause} What you see may be out of date. The page keeps trying.`;
  if (offline.textContent !== text) {
    offline.textContent = text;
  }
  offline.hidden = false;
}

/**
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function applyFilter(form) {
  const url = new URL(location.pathname, location.href);
  for (const [name, value] of new FormData(form)) {
    if (value) {
      url.searchParams.set(name, String(value));
    }
  }
  history.replaceState(null, "", url);
  refreshIn(typingPause);
}

document.addEventListener("input", (event) => {
  const form = /** @type {Element} */ (event.target).closest("form[data-filter]");
  if (form instanceof HTMLFormElement) {
    applyFilter(form);
  }
});

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const token = form.elements.namedItem(tokenKey);
  if (form.hasAttribute("data-filter")) {
    event.preventDefault();
    applyFilter(form);
  } else if (token instanceof HTMLInputElement && !token.value) {
    token.value = localStorage.getItem(tokenKey) ?? "";
  }
});

document.addEventListener("keydown", (event) => {
  const typing = /** @type {Element} */ (event.target).matches("input, textarea, select");
  const search = document.getElementById("search");
  if (event.key === "/" && search && !typing && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener("visibilitychange", () => refreshIn(0));

tidyURL();
for (const log of main.querySelectorAll(".log")) {
  log.scrollTop = log.scrollHeight;
}
setTimeout(() => document.getElementById("notice")?.remove(), noticeLife);
refreshIn(pollInterval);
