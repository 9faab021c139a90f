/** Starts the workbench, and turns keys and clicks into commands, strictly in order. */

import { COMMANDS } from "./commands.js";
import { announce, byId, element } from "./dom.js";
import { chooseSubject, dragBox } from "./pointing.js";
import { sendLeftovers } from "./saver.js";
import { Session } from "./session.js";

/** @typedef {import("./commands.js").Command} Command */

const KEY_NAMES = new Map([
  [" ", "Space"],
  ["ArrowLeft", "←"],
  ["ArrowRight", "→"],
  ["ArrowUp", "↑"],
  ["ArrowDown", "↓"],
]);
const BY_KEY = new Map(
  Object.values(COMMANDS).flatMap((command) => command.keys.map((key) => [key, command])),
);

const start = JSON.parse(byId("start").textContent ?? "");
const session = new Session(start);
/** @type {Command[]} the first is running */
const queue = [];

/** @param {Command} command */
async function enqueue(command) {
  queue.push(command);
  if (queue.length > 1) return; // an earlier call is working through the queue
  while (queue.length) {
    const { bench } = session;
    let failed = false;
    try {
      const running = bench ? run(queue[0], bench) : undefined;
      if (running instanceof Promise) await running;
    } catch (error) {
      report(error);
      failed = true;
    }
    // Keys that were pressed for one clip must not land on the next.
    const clipChanged = session.bench?.opened.clip.id !== bench?.opened.clip.id;
    if (failed || clipChanged) queue.length = 0;
    else queue.shift();
  }
}

/** @param {Command} command @param {import("./bench.js").Bench} bench */
function run(command, bench) {
  if (command.when && !command.when(bench)) return;
  if (command !== COMMANDS.submit) bench.noteCommand();
  if (!command.edits) return command.run(bench);
  if (!bench.editor.editable)
    return announce(bench.opened.annotation.locked || "This clip cannot be marked", true);
  const arrived = bench.player.arrived();
  if (arrived === true) return command.run(bench);
  return arrived.then((yes) =>
    yes ? command.run(bench) : announce("Not done, since this frame is not on screen", true),
  );
}

/**
 * A plain `Error` is a message for the person. Any other kind is a fault, and reaches the console too.
 * @param {unknown} error
 */
function report(error) {
  announce(error instanceof Error ? error.message : String(error), true);
  if (/** @type {Error} */ (error).name !== "Error") reportError(error);
}

/** Such as "Ctrl+Shift+Z". Digits and letters work on any keyboard layout. @param {KeyboardEvent} event */
function nameOf(event) {
  const { key, code, shiftKey } = event;
  const altGraph = event.getModifierState("AltGraph");
  const isBrowserShortcut = event.altKey && !altGraph && /^\w|^Arrow/.test(key);
  if (isBrowserShortcut) return "";
  const control = (event.ctrlKey || event.metaKey) && !altGraph ? "Ctrl+" : "";
  let name = KEY_NAMES.get(key) ?? (key.length === 1 ? key.toUpperCase() : key);
  // Where a layout gives another character, such as a Cyrillic letter, the key's place counts: KeyS is S.
  const isOtherCharacter = !BY_KEY.has(name) && !/^[A-Z]/.test(name);
  if (isOtherCharacter && /^(Key|Digit)/.test(code) && !altGraph) name = code.slice(-1);
  // Shift is not named for a digit or a sign, since some layouts need it to type them.
  const shift = shiftKey && /^[A-Z←→↑↓]/.test(name) ? "Shift+" : "";
  return control + shift + name;
}

// A list keeps the keys only for someone who came to it with Tab. After a click they are commands again.
let cameByTab = false;

document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const name = nameOf(event);
  session.bench?.noteActivity();
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "Tab") cameByTab = true;
  const keepsKeys = target.matches(cameByTab ? "input, select" : "input");
  if (keepsKeys) {
    if (name === "Escape") target.blur();
    return;
  }
  if (target.matches("button, a") && ["Enter", "Space"].includes(name)) return;
  const command = BY_KEY.get(name);
  if (!command) return;
  event.preventDefault();
  if (target.matches("select")) target.blur();
  if (!event.repeat || (command.repeats && !queue.length)) enqueue(command);
});

// A clicked button must not keep the focus, or Space and Enter would press it again.
document.addEventListener("mousedown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  session.bench?.noteActivity();
  cameByTab = false;
  if (!target.closest("button") || target.closest("dialog")) return;
  event.preventDefault();
  /** @type {HTMLElement | null} */ (document.activeElement)?.blur();
});

for (const button of document.querySelectorAll("button")) {
  const command = COMMANDS[button.dataset.command ?? ""];
  if (!command) continue;
  button.onclick = () => enqueue(command);
  button.title = `${command.text} (${command.keys[0]})`;
  button.append(element("kbd", { ariaHidden: "true" }, command.keys[0]));
}

const counter = /** @type {HTMLInputElement} */ (byId("frame"));
counter.onfocus = () => {
  session.bench?.player.pause();
  counter.select();
};
counter.onblur = () => session.bench?.player.onChange();
counter.onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.stopPropagation();
  const typed = counter.value;
  const digits = typed.replace(/[\s,]/g, "");
  const frame = digits ? Number(digits) : NaN;
  counter.blur();
  if (!Number.isInteger(frame)) return announce(`“${typed}” is not a frame number`, true);
  enqueue({ ...COMMANDS.first, run: (bench) => bench.goTo(frame) });
};

/** @param {string} id @param {(bench: import("./bench.js").Bench, value: string) => void} apply */
function onChoice(id, apply) {
  const list = /** @type {HTMLSelectElement} */ (byId(id));
  list.onchange = () => {
    if (session.bench) apply(session.bench, list.value);
    list.blur();
  };
}
onChoice("action", (bench, id) => bench.editor.change({ action_id: Number(id) }));
onChoice("speed", (bench, speed) => bench.player.setSpeed(Number(speed)));

byId("screen").onclick = (event) => {
  const { classList } = byId("workbench");
  if (classList.contains("picking") && session.bench) chooseSubject(session.bench, event).catch(report);
  else if (!classList.contains("boxing")) enqueue(COMMANDS.play);
  classList.remove("picking", "boxing");
};
byId("screen").onpointerdown = (event) => {
  if (byId("workbench").classList.contains("boxing") && session.bench) dragBox(session.bench, event);
};

addEventListener("popstate", () => location.reload());
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});
addEventListener("pagehide", () => session.bench?.saver.sendNow());
addEventListener("beforeunload", (event) => {
  const saver = session.bench?.saver;
  if (!saver) return;
  const isSafe = saver.state === "saved" || (saver.state === "saving" && saver.isStored);
  if (!isSafe) event.preventDefault();
});

session
  .open(start.opened, Number(new URLSearchParams(location.search).get("frame")) || 0)
  .then(() => sendLeftovers(start.person))
  .catch((error) => {
    byId("not-loaded").hidden = false;
    report(error);
  });
