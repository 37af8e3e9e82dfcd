// @ts-check
// Keeps a page up to date while its job runs. Each poll fetches the whole page,
// so a connection that drops and returns misses nothing.

const pollMilliseconds = 1500;
// A page that is slow to make is asked for less often.
const restPerWork = 5;
const longestRestMilliseconds = 15_000;

/** @param {Document} page @returns {string | undefined} */
const phaseOf = (page) => page.querySelector("main")?.dataset.live;

/** @param {Element} element */
const identityOf = (element) => element.id || /** @type {Element} */ (element.cloneNode()).outerHTML;

/** What the server last sent for each part, which the reader may since have folded or unfolded. @type {Map<string, string>} */
const sent = new Map();

/** Replaces a part, and keeps the reader's focus and place in it. @param {Element} part @param {Element} fresh */
function update(part, fresh) {
  if (sent.get(part.id) === fresh.innerHTML) return;
  sent.set(part.id, fresh.innerHTML);
  const focused = document.activeElement && part.contains(document.activeElement) && identityOf(document.activeElement);
  const places = [...part.querySelectorAll("[id][tabindex]")].map(({ id, scrollLeft, scrollTop }) => ({ id, scrollLeft, scrollTop }));
  part.replaceChildren(...fresh.childNodes);
  for (const { id, scrollLeft, scrollTop } of places) document.getElementById(id)?.scrollTo(scrollLeft, scrollTop);
  const successor = focused && [...part.querySelectorAll("a, button, summary, [tabindex]")].find((element) => identityOf(element) === focused);
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}

/** @returns {Promise<boolean>} whether Gate answered with the page */
async function refresh() {
  const reply = await fetch(location.href);
  if (!reply.ok) return false;
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (phaseOf(page) !== phaseOf(document)) {
    location.reload();
    return true;
  }
  document.title = page.title;
  for (const fresh of page.querySelectorAll("[data-part]")) {
    const part = document.getElementById(fresh.id);
    if (part) update(part, fresh);
  }
  return true;
}

async function poll() {
  const start = performance.now();
  const current = document.hidden || (await refresh().catch(() => false));
  document.getElementById("offline")?.toggleAttribute("hidden", current);
  setTimeout(poll, Math.min(longestRestMilliseconds, Math.max(pollMilliseconds, restPerWork * (performance.now() - start))));
}

for (const part of document.querySelectorAll("[data-part]")) sent.set(part.id, part.innerHTML);
setTimeout(poll, pollMilliseconds);
