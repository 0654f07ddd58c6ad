// What the pages gain from script. Each of them works without it.

/** Events often come in bursts, and one look at the page answers them all. */
const QUIET_MILLISECONDS = 700;
/** In a busy club they never stop, and a thousand open pages must not keep asking that often. */
const BUSY_MILLISECONDS = 5000;
const RETRY_MILLISECONDS = 3000;
const { url = location.href, key = "" } = document.body.dataset;

/** @type {Map<string, string>} What the server last sent for each live region, by id. */
const sent = new Map(liveRegions(document).map((region) => [region.id, markup(region, key)]));
/** @type {EventSource | undefined} */
let events;
/** @type {AbortController | undefined} */
let previewing;
let isRefreshing = false;
let isStale = false;

/**
 * @param {Document} page
 * @returns {Element[]}
 */
function liveRegions(page) {
  return [...page.querySelectorAll("[data-live]")];
}

/**
 * A region's content, less the form key that is new in every answer.
 * @param {Element} region
 * @param {string} formKey
 * @returns {string}
 */
function markup(region, formKey) {
  return region.innerHTML.replaceAll(formKey, "");
}

/**
 * Fetches the page again, and puts in the live regions that have changed.
 * @returns {Promise<void>}
 */
async function update() {
  const answer = await fetch(url, { headers: { "deuce-refresh": "true" }, redirect: "manual" });
  if (!answer.ok) return;
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  for (const fresh of liveRegions(page)) {
    const region = document.getElementById(fresh.id);
    const content = markup(fresh, page.body.dataset.key ?? "");
    if (!region || sent.get(fresh.id) === content) continue;
    const focused = region.querySelector("a:focus")?.getAttribute("href");
    for (const { name, value } of fresh.attributes) region.setAttribute(name, value);
    region.replaceChildren(...fresh.childNodes);
    sent.set(fresh.id, content);
    const links = [...region.querySelectorAll("a")];
    links.find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
  }
}

/** @returns {Promise<void>} */
async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  for (let pause = QUIET_MILLISECONDS; isStale; pause = Math.min(pause * 1.5, BUSY_MILLISECONDS)) {
    isStale = false;
    await update().catch(() => {});
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  isRefreshing = false;
}

/**
 * Listens only while the page is seen, since a browser has few connections to one host.
 * @returns {void}
 */
function listen() {
  events?.close();
  if (document.hidden || !document.querySelector("main [data-live]")) return;
  events = new EventSource("/live");
  // Something may have happened before the stream opened.
  for (const type of ["open", "gap", "message"]) events.addEventListener(type, refresh);
  events.addEventListener("error", () => {
    if (events?.readyState === EventSource.CLOSED) setTimeout(listen, RETRY_MILLISECONDS);
  });
}

/**
 * @param {HTMLElement} button
 * @returns {Promise<void>}
 */
async function share(button) {
  const input = button.parentElement?.querySelector("input");
  if (!input) return;
  const text = button.dataset.share;
  if (text && navigator.share) return navigator.share({ text, url: input.value }).catch(() => {});
  input.select();
  // Without TLS there is no clipboard, and the link stays selected for the visitor to copy.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(input.value);
  button.textContent = "Copied";
  announce("The link is copied.");
}

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  if (button?.matches("[data-share]")) share(button);
  if (button?.matches("[data-print]")) print();
});

/**
 * Posts a form in the background and shows its preview, so that the chosen file stays chosen.
 * @param {HTMLFormElement} form
 * @returns {Promise<void>}
 */
async function preview(form) {
  previewing?.abort();
  previewing = new AbortController();
  const { signal } = previewing;
  form.ariaBusy = "true";
  try {
    const answer = await fetch(form.action, { method: "post", body: new FormData(form), signal });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    const fresh = page.querySelector("#problem, #preview");
    if (!fresh) return form.submit();
    const focused = document.activeElement?.getAttribute("name") ?? "";
    const region = form.querySelector("#preview");
    region?.replaceChildren(...(fresh.id === "problem" ? [fresh] : fresh.childNodes));
    const again = form.elements.namedItem(focused);
    if (again instanceof HTMLElement) again.focus({ preventScroll: true });
    announce("The preview is updated.");
    form.ariaBusy = null;
  } catch {
    if (!signal.aborted) form.submit();
  }
}

/**
 * @param {string} text
 * @returns {void}
 */
function announce(text) {
  document.getElementById("announcer")?.replaceChildren(text);
}

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) return;
  const { form, type } = target;
  if (form?.matches(".previewed")) preview(form);
  if (form?.matches("[data-auto]") && type !== "search") form.requestSubmit();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => form.removeAttribute("aria-busy"), RETRY_MILLISECONDS);
});

for (const zone of document.querySelectorAll(".drop")) {
  for (const type of ["dragover", "dragleave", "drop"]) {
    zone.addEventListener(type, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      const input = zone.querySelector("input");
      if (type === "drop" && input && event instanceof DragEvent && event.dataTransfer) {
        input.files = event.dataTransfer.files;
        input.dispatchEvent(new Event("change", { bubbles: true }));
      }
    });
  }
}

const zoneInput = document.querySelector("[data-own-zone=true]");
if (zoneInput instanceof HTMLInputElement) {
  zoneInput.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
}

for (const current of document.querySelectorAll(
  ":is(.side, .strip) :is([aria-current], :checked)",
)) {
  const strip = current.closest(".side, .strip");
  const offset = current.getBoundingClientRect().right - innerWidth * 0.75;
  strip?.scrollBy(Math.max(0, offset), 0);
}

// A refused form is shown at its action's address, which a reload would post to again.
history.replaceState(null, "", url + location.hash);
document.addEventListener("visibilitychange", listen);
listen();
setInterval(() => !document.hidden && document.querySelector("[data-poll]") && refresh(), 1500);
