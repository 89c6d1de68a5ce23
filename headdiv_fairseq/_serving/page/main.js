// Starts the page, and wires its controls.

import { call } from "./api.js";
import { showCards, watchCards } from "./cards.js";
import { showGlossary, watchGlossary } from "./glossary.js";
import { showResult, watchResult } from "./result.js";
import { doc, expectUpdate, isWaiting, length, onChange, update, wholeText } from "./sentences.js";
import { canRedo, canUndo, forget, redo, save, state, undo } from "./store.js";
import { byId, writing } from "./words.js";

const TYPING_PAUSE = 350; // ms
const RETRY_PAUSE = 2000;

const text = byId("text");
const slider = byId("variety");
let stops = [];
let timer;

function later(pause) {
  clearTimeout(timer);
  timer = setTimeout(() => (doc.model ? update() : connect()), pause);
}

async function connect() {
  try {
    doc.model = await call("model");
  } catch (error) {
    doc.problem = error;
    return showProblem();
  }
  const { name, variety } = doc.model;
  const tenths = Array.from({ length: 11 }, (_, index) => index / 10);
  doc.varieties = variety === null ? [] : [...new Set([variety, ...tenths])];
  stops = doc.varieties.toSorted((one, other) => one - other);
  if (!stops.includes(state.variety)) state.variety = variety;
  Object.assign(slider, { max: stops.length - 1, value: stops.indexOf(state.variety) });
  byId("variety-row").hidden = variety === null;
  byId("model").textContent = `, by ${name}`;
  showDirection();
  update();
}

function showDirection() {
  const { languages } = doc.model;
  const offer = (side, offered) => {
    const codes = offered.map((each) => each.code);
    state[side] = [state[side], doc.model[side], ...codes].find((code) => codes.includes(code));
    const sorted = offered.toSorted((one, other) => one.name.localeCompare(other.name));
    byId(side).replaceChildren(...sorted.map((each) => new Option(each.name, each.code)));
    byId(side).value = state[side];
  };
  offer("source", languages.filter((each) => each.targets.length));
  const { targets } = languages.find((each) => each.code === state.source);
  offer("target", languages.filter((each) => targets.includes(each.code)));
  Object.assign(text, writing("source"));
  showGlossary();
}

function showProblem() {
  const { problem } = doc;
  const box = byId("problem");
  box.hidden = !problem;
  byId("key").hidden = problem?.status !== 403 || !problem.message.includes("API key");
  if (problem && box.firstChild.textContent !== problem.message) box.firstChild.textContent = problem.message;
  box.lastChild.hidden = !problem?.isPassing;
  if (problem?.isPassing && !doc.isSplitting) later(RETRY_PAUSE);
}

function show() {
  const { sentences, problem, isSplitting } = doc;
  const waiting = sentences.filter(isWaiting).length;
  const isWorking = isSplitting || (waiting > 0 && !problem);
  const failed = sentences.filter((each) => each.work.problem).length;
  const progress = sentences.length > 1 && !isSplitting ? ` ${sentences.length - waiting + 1} of ${sentences.length}` : "";
  const [size, limit] = [length(state.text), doc.model.limits.characters];
  showProblem();
  showResult();
  showCards();
  byId("status").textContent = isWorking ? `Translating${progress}…` : failed ? `${failed} not translated` : "";
  byId("status").classList.toggle("working", isWorking);
  byId("result").setAttribute("aria-busy", isWorking);
  byId("count").textContent = size > limit / 2 ? `${size.toLocaleString("en")} of ${limit.toLocaleString("en")}` : "";
  byId("variety-value").textContent = state.variety;
  slider.setAttribute("aria-valuetext", state.variety);
  byId("undo").disabled = !canUndo();
  byId("redo").disabled = !canRedo();
  byId("copy").disabled = !sentences.length || isWorking;
}

async function copy() {
  try {
    await navigator.clipboard.writeText(wholeText());
    byId("status").textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from a page that another machine serves without HTTPS.
    getSelection().selectAllChildren(byId("result"));
    byId("status").textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C to copy";
  }
}

const redraw = () => doc.model && show();
const on = (id, kind, act) => byId(id).addEventListener(kind, act);

function edited(pause) {
  save();
  if (!doc.model) return;
  expectUpdate();
  show();
  later(pause);
}

on("text", "input", () => {
  state.text = text.value.toWellFormed();
  edited(TYPING_PAUSE);
});
on("clear", "click", () => {
  forget();
  text.select();
  document.execCommand("delete"); // unlike setting the value, Ctrl+Z undoes this
  edited(0);
});
for (const side of ["source", "target"]) {
  on(side, "change", () => {
    state[side] = byId(side).value;
    showDirection();
    edited(0);
  });
}
on("variety", "input", () => {
  state.variety = stops[slider.value];
  save();
  redraw();
});
on("undo", "click", () => (undo(), redraw()));
on("redo", "click", () => (redo(), redraw()));
on("copy", "click", copy);
on("key", "submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("headdiv-key", event.target.querySelector("input").value);
  later(0);
});
byId("problem").lastChild.addEventListener("click", () => later(0));

text.value = state.text;
onChange(redraw);
watchResult(redraw);
watchCards(redraw);
watchGlossary(() => edited(0));
connect();
