// @ts-check
// Keeps a page up to date while its job runs. Each poll fetches the whole page,
// so a connection that drops and returns misses nothing.

const pollMilliseconds = 1500;

/** @param {Document} page @returns {string | undefined} */
const phaseOf = (page) => page.querySelector("main")?.dataset.live;

/** What the server last sent for each part, which the reader may since have folded or unfolded. @type {Map<string, string>} */
const sent = new Map();

/** @param {Element} part @param {Element} fresh */
function update(part, fresh) {
  if (sent.get(part.id) === fresh.innerHTML) return;
  sent.set(part.id, fresh.innerHTML);
  const focusable = () => [...part.querySelectorAll("a, button, summary, [tabindex]")];
  const focused = focusable().findIndex((element) => element === document.activeElement);
  part.replaceChildren(...fresh.childNodes);
  const successor = focusable()[focused];
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  part.querySelector("pre.output")?.scrollTo(0, Number.MAX_SAFE_INTEGER);
}

async function poll() {
  try {
    const reply = document.hidden ? undefined : await fetch(location.href);
    if (reply?.ok) {
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      if (phaseOf(page) !== phaseOf(document)) return location.reload();
      for (const fresh of page.querySelectorAll("[data-part]")) {
        const part = document.getElementById(fresh.id);
        if (part) update(part, fresh);
      }
    }
  } catch {
    // The server may be restarting.
  }
  setTimeout(poll, pollMilliseconds);
}

for (const part of document.querySelectorAll("[data-part]")) sent.set(part.id, part.innerHTML);
setTimeout(poll, pollMilliseconds);
