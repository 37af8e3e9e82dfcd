// @ts-check
// Keeps a page up to date. Each poll fetches the whole page, so a connection
// that drops and returns misses nothing. Only what has changed is touched.

const pollMilliseconds = 1500;
// A page that is slow to make is asked for less often.
const restPerWork = 5;
const longestRestMilliseconds = 15_000;
// A person may still be on the way to a button this long after it has gone.
const aimMilliseconds = 10_000;

/** @typedef {"current" | "paused" | "moved" | "offline" | "unpaired" | "failing"} Connection */

/** @typedef {{decision: string, box: DOMRect, seen: number}} Place */

let paused = false;
/** Where the buttons of decisions have lately been. @type {Place[]} */
let places = [];
/** Whether Gate last sent each section unfolded. The reader's own choice holds until that changes. @type {WeakMap<Element, boolean>} */
const sentOpen = new WeakMap();
for (const details of document.querySelectorAll("details")) sentOpen.set(details, details.open);

/** An element stays the same one while its start tag does. The reader may have folded it. @param {Element} element */
function identityOf(element) {
  const attributes = [...element.attributes].filter(({ name }) => name !== "open");
  return JSON.stringify([element.tagName, attributes.map(({ name, value }) => [name, value])]);
}

/** Reports whether the reader has scrolled back in an output, or selected some of it. @param {Element} element */
function isBeingRead(element) {
  const selection = getSelection();
  const selected = selection && !selection.isCollapsed && selection.containsNode(element, true);
  return element.matches(".output") && (element.scrollTop < 0 || selected);
}

/** Reports whether the pointer is on a row, and rows would come or go. @param {Element} main @param {Element} fresh */
function wouldShiftRows(main, fresh) {
  /** @param {Element} root */
  const rowsOf = (root) => [...root.querySelectorAll(".rows > li")].map(({ id }) => id).join();
  return matchMedia("(hover: hover)").matches && main.querySelector(".rows > li:hover") !== null && rowsOf(main) !== rowsOf(fresh);
}

/** Lists the buttons that decide something. The small ones can be undone. @param {Element} root */
function decisionsIn(root) {
  return [...root.querySelectorAll("button")].filter((button) => !button.matches(".small")).map((button) => {
    const fields = [...(button.closest("form")?.querySelectorAll("[type=hidden]:not([name=digest], [name=back])") ?? [])];
    const decision = JSON.stringify([button.closest("form")?.getAttribute("action"), button.textContent, fields.map(identityOf)]);
    return { button, decision };
  });
}

/** @param {Element} root @returns {Place[]} */
function placesIn(root) {
  const { top } = root.getBoundingClientRect();
  return decisionsIn(root).filter(({ button }) => button.checkVisibility()).map(({ button, decision }) => {
    const box = button.getBoundingClientRect();
    box.y -= top;
    return { decision, box, seen: performance.now() };
  });
}

/** @param {DOMRect} a @param {DOMRect} b */
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** Reports whether an update would put one decision in another's place. It is tried on an unseen copy. @param {Element} main @param {Element} fresh */
function wouldSwapDecisions(main, fresh) {
  const scrolled = -main.getBoundingClientRect().top;
  const inView = placesIn(main).filter(({ box }) => box.bottom > scrolled && box.top < scrolled + innerHeight);
  places = [...places.filter(({ seen }) => performance.now() - seen < aimMilliseconds), ...inView];
  if (places.length === 0) return false;
  const copy = /** @type {Element} */ (main.cloneNode(true));
  const [originals, copies] = [main, copy].map((root) => root.querySelectorAll("details"));
  copies.forEach((details, i) => sentOpen.set(details, sentOpen.get(originals[i]) ?? false));
  update(copy, /** @type {Element} */ (fresh.cloneNode(true)));
  if (copy.isEqualNode(main)) return false;
  copy.classList.add("trial");
  main.after(copy);
  const next = placesIn(copy);
  copy.remove();
  return next.some((a) => places.some((b) => a.decision !== b.decision && overlap(a.box, b.box)));
}

/** Leaves everything in its place, and disables what can no longer be decided. @param {Element} main @param {Element} fresh */
function disableGone(main, fresh) {
  const offered = new Set(decisionsIn(fresh).map(({ decision }) => decision));
  for (const { button, decision } of decisionsIn(main)) button.disabled ||= !offered.has(decision);
}

/** Gives an element the content of a fresh one, and keeps every node that it can. @param {Element} element @param {Element} fresh */
function update(element, fresh) {
  if (element instanceof HTMLDetailsElement && fresh instanceof HTMLDetailsElement) {
    if (sentOpen.get(element) !== fresh.open) element.open = fresh.open;
    sentOpen.set(element, fresh.open);
  }
  if (element.matches("textarea") || element.isEqualNode(fresh)) return;
  if (isBeingRead(element)) {
    paused = true;
    return;
  }
  const candidates = Map.groupBy(element.children, identityOf);
  const unused = new Set(element.childNodes);
  let next = element.firstChild;
  for (const wanted of [...fresh.childNodes]) {
    let node = wanted;
    if (wanted instanceof Element) {
      const known = candidates.get(identityOf(wanted))?.shift();
      if (known) update((node = known), wanted);
    } else if (next?.isEqualNode(wanted)) {
      node = next;
    }
    unused.delete(node);
    const inPlace = next && node.parentNode === element && !(next.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING);
    if (inPlace) next = node.nextSibling;
    else element.insertBefore(node, next);
  }
  for (const node of unused) node.remove();
}

/** A decision stays one on what the reader opened, so Gate refuses it once that has changed. @param {Element} main @param {Element} fresh */
function keepDigest(main, fresh) {
  const opened = main.querySelector("#decision [name=digest]")?.getAttribute("value");
  for (const digest of fresh.querySelectorAll("#decision [name=digest]")) {
    if (!opened || digest.getAttribute("value") === opened) return;
    digest.setAttribute("value", opened);
    fresh.querySelector("#changed")?.removeAttribute("hidden");
  }
}

/** @param {boolean} asked whether the reader has, and so expects the page to move @returns {Promise<Connection>} */
async function refresh(asked) {
  const address = location.href;
  const reply = await fetch(address);
  if (!reply.ok) return reply.status === 403 ? "unpaired" : "failing";
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (address !== location.href) return "current"; // the reader has asked for another look
  const [main, fresh] = [document, page].map((root) => /** @type {HTMLElement} */ (root.querySelector("main")));
  document.title = page.title;
  paused = wouldShiftRows(main, fresh);
  if (paused) return "paused";
  keepDigest(main, fresh);
  if (!asked && wouldSwapDecisions(main, fresh)) {
    disableGone(main, fresh);
    return "moved";
  }
  for (const details of fresh.querySelectorAll("details")) sentOpen.set(details, details.open);
  const focused = document.activeElement;
  update(main, fresh);
  Object.assign(main.dataset, fresh.dataset);
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  return paused ? "paused" : "current";
}

async function poll() {
  const start = performance.now();
  const connection = document.hidden ? "current" : await refresh(false).catch(() => "offline");
  for (const badge of document.querySelectorAll("#connection > *")) badge.toggleAttribute("hidden", badge.id !== connection);
  if (connection === "current" && document.querySelector("main")?.dataset.live === "false") return;
  setTimeout(poll, Math.min(longestRestMilliseconds, Math.max(pollMilliseconds, restPerWork * (performance.now() - start))));
}

// More lines of a diff, or a field for a comment, come where the reader is.
addEventListener("click", async (event) => {
  const link = event.target instanceof Element ? event.target.closest("a.here") : null;
  if (!(link instanceof HTMLAnchorElement) || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState(null, "", link.href);
  await refresh(true).catch(() => location.reload());
  places = [];
  if (link.hash === "#comment") document.getElementById("comment")?.focus();
});

setTimeout(poll, pollMilliseconds);
