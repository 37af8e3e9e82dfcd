// @ts-check
// Guards what a person types and presses. The forms work without it.

// By the second click of a double click, the next page may have put another button under the pointer.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target instanceof Element && event.target.closest("button, a")) event.preventDefault();
});

/** @param {HTMLTextAreaElement} area */
const draftKey = (area) => area.dataset.draft ?? `${area.form?.getAttribute("action")} ${area.id}`;

/** @param {HTMLTextAreaElement} area */
function restoreDraft(area) {
  area.value = sessionStorage.getItem(draftKey(area)) ?? area.value;
}

// What is typed outlives a look at another page of the diff, until it is sent.
addEventListener("input", ({ target }) => {
  if (target instanceof HTMLTextAreaElement) sessionStorage.setItem(draftKey(target), target.value);
});

addEventListener("submit", ({ target }) => {
  for (const area of document.querySelectorAll("textarea")) if (area.form === target) sessionStorage.removeItem(draftKey(area));
});

addEventListener("DOMContentLoaded", () => document.querySelectorAll("textarea").forEach(restoreDraft));
addEventListener("focusin", ({ target }) => target instanceof HTMLTextAreaElement && restoreDraft(target));
