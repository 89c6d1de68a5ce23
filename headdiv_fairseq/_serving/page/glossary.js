// The user's terms for the present direction.

import { doc, termsIn } from "./sentences.js";
import { choose, save, state, terms } from "./store.js";
import { byId, element } from "./words.js";

const form = byId("new-term");
let changed = () => {};

export function showGlossary() {
  const rows = terms().map((term) => {
    const remove = element("button", { type: "button", "aria-label": `Remove ${term.source}` }, "Remove");
    remove.addEventListener("click", () => {
      terms().splice(terms().indexOf(term), 1);
      form.source.focus();
      apply();
    });
    const meaning = term.target ? [" → ", element("bdi", {}, term.target)] : [" stays as it is"];
    return element("li", {}, element("bdi", {}, term.source), ...meaning, remove);
  });
  byId("terms").replaceChildren(...rows);
  byId("term-count").textContent = rows.length ? `(${rows.length})` : "";
}

function apply() {
  save();
  showGlossary();
  changed();
}

export function watchGlossary(retranslate) {
  changed = retranslate;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const term = { source: form.source.value.trim(), target: form.target.value.trim() };
    if (!term.source) return;
    if (!terms().some((each) => each.source === term.source && each.target === term.target)) terms().push(term);
    // An alternative that was chosen before would hide the term. What the user wrote stays.
    const stale = doc.sentences.filter(({ key, text }) => state.chosen[key] && !state.chosen[key].isOwn && termsIn(text).includes(term));
    if (stale.length) choose(Object.fromEntries(stale.map(({ key }) => [key, undefined])));
    form.reset();
    form.source.focus();
    apply();
  });
}
