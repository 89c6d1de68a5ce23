// Starts the page, and wires its toolbar and its keys.

import { accept, currentSentence, showCard, takeNext, watchCard } from "./card.js";
import { downloadFile, downloadReview, keepFile, readFile } from "./files.js";
import { showGlossary, watchGlossary } from "./glossary.js";
import { edited } from "./identity.js";
import * as panel from "./panel.js";
import { putCaretIn, showResult, watchResult, wholeText } from "./result.js";
import { showSource, watchSource } from "./source.js";
import { canRedo, canUndo, choiceOf, commit, doc, EMPTY, isStale, isUnsaved, load, onChange, redo, set, settings, undo } from "./store.js";
import { askMore, connect, current, fileSentences, isSplit, isWaiting, listen, problemOf, server, update, view } from "./work.js";
import { byId } from "./words.js";

const slider = byId("variety");
const on = (id, kind, act) => byId(id).addEventListener(kind, act);
let [stops, said, opening] = [[], "", null];

function say(notice) {
  byId("notice").textContent = notice;
  byId("notice").hidden = !notice;
}

function connected() {
  const { name, variety, languages } = server.model;
  stops = server.varieties.toSorted((one, other) => one - other);
  if (!stops.includes(settings.variety)) settings.variety = variety;
  Object.assign(slider, { max: stops.length - 1, value: stops.indexOf(settings.variety) });
  byId("variety-row").hidden = variety === null;
  byId("model").textContent = name;
  const offer = (side, offered) => {
    const codes = offered.map((each) => each.code);
    settings[side] = [settings[side], server.model[side], ...codes].find((code) => codes.includes(code));
    const sorted = offered.toSorted((one, other) => one.name.localeCompare(other.name));
    byId(side).replaceChildren(...sorted.map((each) => new Option(each.name, each.code)));
    byId(side).value = settings[side];
  };
  offer("source", languages.filter((each) => each.targets.length));
  const { targets } = languages.find((each) => each.code === settings.source);
  offer("target", languages.filter((each) => targets.includes(each.code)));
}

const needsALook = (sentence) => isStale(sentence) || current(sentence)?.doubts.length > 0;

function show() {
  const [{ sentences }, { problem }] = [doc, server];
  if (!currentSentence()) view.current = sentences[0]?.id ?? null;
  showSource();
  showResult();
  showCard();
  showGlossary();
  const waiting = sentences.filter(isWaiting).length;
  const isWorking = !problem && Boolean(doc.text || doc.file) && (!isSplit() || waiting > 0);
  const failed = sentences.filter(problemOf).length;
  const progress = sentences.length > 1 && isSplit() ? ` ${sentences.length - waiting + 1} of ${sentences.length}` : "";
  const message = problem ? `${problem.message}${problem.isPassing ? " Your work is kept, and the page keeps trying." : ""}` : "";
  byId("problem").hidden = !problem;
  if (byId("problem").firstChild.textContent !== message) byId("problem").firstChild.textContent = message;
  byId("key").hidden = problem?.status !== 403 || !problem.message.includes("API key");
  byId("unsaved").hidden = !isUnsaved;
  byId("status").textContent = isWorking ? `Translating${progress}…` : said || (failed ? `${failed} not translated` : "");
  byId("status").classList.toggle("working", isWorking);
  byId("result").setAttribute("aria-busy", isWorking);
  const [decided, doubted] = [sentences.filter((each) => choiceOf(each) && !isStale(each)), sentences.filter(needsALook)];
  byId("count").textContent = sentences.length ? `${decided.length} of ${sentences.length} decided, ${doubted.length} doubted` : "";
  byId("variety-value").textContent = settings.variety;
  slider.setAttribute("aria-valuetext", settings.variety);
  const usable = { undo: canUndo(), redo: canRedo(), next: doubted.length, copy: doc.text, review: sentences.length };
  for (const [id, value] of Object.entries(usable)) byId(id).disabled = !value;
  byId("download").hidden = !doc.file;
}

// from: the pane that the user is in, which needs no scrolling.
function goTo(id, from) {
  if (id === view.current) return;
  view.current = id;
  panel.close();
  askMore();
  byId("side").scrollTop = 0;
  const marks = { source: "#mirror mark", result: "#result .current" };
  for (const [pane, mark] of Object.entries(marks)) if (pane !== from) document.querySelector(mark)?.scrollIntoView({ block: "nearest" });
}

function goToNext(isWanted) {
  const place = doc.sentences.indexOf(currentSentence()) + 1;
  const next = [...doc.sentences.slice(place), ...doc.sentences.slice(0, place)].find(isWanted);
  if (next) goTo(next.id), putCaretIn(next.id);
}

// Empty if every sentence has a translation.
function missing() {
  const numbers = doc.sentences.flatMap((each, index) => (current(each) ? [] : [index + 1]));
  const listed = numbers.length > 10 ? `${numbers.length} of ${doc.sentences.length} sentences` : `sentence ${numbers.join(", ")}`;
  return [numbers.length && listed, !isSplit() && "your latest changes to the source"].filter(Boolean).join(" and ");
}

async function copy() {
  const [text, lacking] = [wholeText(), missing()];
  try {
    await navigator.clipboard.writeText(text);
    said = "Copied";
  } catch {
    // Browsers keep the clipboard from a page that another machine serves without HTTPS.
    getSelection().selectAllChildren(byId("result"));
    said = document.execCommand("copy") ? "Copied" : "Press Ctrl+C to copy";
  }
  if (lacking) said = "Copied in part";
  say(lacking && `The copy has no translation yet of ${lacking}. The source stands there instead.`);
  show();
}

async function deliver(download) {
  say(missing() && `There is no translation yet of ${missing()}. Wait for it, or type your own.`);
  if (!missing()) await download().catch((error) => say(error.message));
}

// The document changes only once the server has read the file.
async function open(coming) {
  byId("column").hidden = true;
  try {
    const file = (opening = await coming);
    const { text, sentences } = await fileSentences(file);
    if (!sentences.length) return say(`${file.name} has nothing that lacks a translation.`);
    commit({ ...edited(doc, text, { start: 0, oldEnd: doc.text.length, newEnd: text.length }), file });
  } catch (error) {
    say(error.message);
    byId("column").hidden = !/\bcolumn/.test(error.message);
  }
}

function pressed(event) {
  const [key, isCommand] = [event.key?.toLowerCase(), event.ctrlKey || event.metaKey];
  if (event.isComposing || event.target.matches?.("form input")) return;
  if (isCommand && ["z", "y"].includes(key)) (key === "y" || event.shiftKey ? redo : undo)();
  else if (isCommand && key === "enter") accept(), goToNext((each) => !choiceOf(each) || isStale(each));
  else if (key === "f8") goToNext(needsALook);
  else if (event.altKey && ["arrowdown", "arrowup"].includes(key) && !event.target.matches("select")) takeNext(key === "arrowdown" ? 1 : -1);
  else return;
  event.preventDefault();
}

// The browser's own history, which its menus offer, knows nothing of ours.
addEventListener("beforeinput", (event) => {
  const travel = { historyUndo: undo, historyRedo: redo }[event.inputType];
  if (travel && !event.target.matches("form input")) event.preventDefault(), travel();
});
addEventListener("keydown", pressed);
for (const side of ["source", "target"]) {
  on(side, "change", () => {
    set({ [side]: byId(side).value });
    connected();
    panel.close();
    show();
    update();
  });
}
on("variety", "input", () => (set({ variety: stops[slider.value] }), show()));
on("clear", "click", () => (commit({ ...EMPTY, terms: doc.terms }), byId("text").focus()));
on("undo", "click", undo);
on("redo", "click", redo);
on("next", "click", () => goToNext(needsALook));
on("copy", "click", copy);
on("download", "click", () => deliver(downloadFile));
on("review", "click", () => deliver(downloadReview));
on("open", "click", () => byId("file").click());
on("file", "change", ({ target }) => target.files[0] && open(readFile(target.files[0])).then(() => (target.value = "")));
on("column", "submit", (event) => (event.preventDefault(), open({ ...opening, column: event.target.querySelector("input").value })));
on("key", "submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("headdiv-key", event.target.querySelector("input").value);
  connect();
});
byId("problem").lastChild.addEventListener("click", connect);

load();
listen({ connected, answered: show });
onChange(() => {
  said = "";
  say("");
  keepFile();
  update(["text", "result"].includes(document.activeElement.id));
  show();
});
watchSource(goTo);
watchResult(goTo);
watchCard();
watchGlossary(say);
show();
connect();
