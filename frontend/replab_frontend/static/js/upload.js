/**
 * `<form data-upload action="API route">` sends each chosen or dropped file on its own, with the form's
 * other fields, and shows progress in its `.uploads` list. Each success fires a bubbling `uploaded` event
 * with the API's answer. With `data-then="/things/{id}/"` the browser then goes there. With
 * `data-together` the files go in one request. With `data-folders="an import's route"` a folder that is
 * dropped, or chosen in an input with `webkitdirectory`, goes there as one archive, and then to its preview.
 */

import { csrfToken, errorText } from "./api.js";
import { filesUnder, packed } from "./folders.js";

const MAX_LOOSE_FILES = 20; // that one import takes

/** @param {HTMLFormElement} form */
export function enableUpload(form) {
  const input = /** @type {HTMLInputElement} */ (form.querySelector("input[type=file]"));
  let queue = Promise.resolve();
  let unsent = 0;

  /** @param {File[]} files */
  function add(files) {
    if (!files.length) return;
    const taken = input.multiple ? files : files.slice(0, 1);
    const together = "together" in form.dataset;
    if (form.dataset.folders && together && taken.length > MAX_LOOSE_FILES) {
      addPacked(taken.map((file) => ({ path: file.name, file })));
      return;
    }
    const batches = together ? [taken] : taken.map((file) => [file]);
    for (const batch of batches) {
      const data = new FormData(form);
      data.delete(input.name);
      for (const file of batch) data.append(input.name, file);
      const names = batch.map((file) => file.name).join(", ");
      enqueue(form.getAttribute("action") ?? "", data, names, form.dataset.then);
    }
  }

  /** @param {import("./folders.js").Placed[]} files */
  function addPacked(files) {
    if (!files.length) return;
    const archive = packed(files);
    const data = new FormData();
    data.append("file", archive);
    enqueue(form.dataset.folders ?? "", data, archive.name, "/imports/{id}/");
  }

  /**
   * @param {string} address
   * @param {FormData} data
   * @param {string} name
   * @param {string | undefined} then
   */
  function enqueue(address, data, name, then) {
    const row = progressRow(name);
    form.querySelector(".uploads")?.append(row);
    unsent += 1;
    queue = queue.then(async () => {
      const answer = await send(address, data, row);
      unsent -= 1;
      finish(form, row, name, answer, then);
    });
  }

  /** @param {DataTransfer} dropped */
  async function addDropped(dropped) {
    const entries = [...dropped.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
    const folder = entries.find((entry) => entry.isDirectory);
    if (!folder) {
      add([...dropped.files]);
      return;
    }
    try {
      if (!form.dataset.folders)
        throw new Error("this page takes files. A dataset's Import tab takes folders.");
      const files = await filesUnder(entries);
      if (!files.length) throw new Error("the folder is empty.");
      addPacked(files);
    } catch (error) {
      const textContent = `${folder.name}: ${/** @type {Error} */ (error).message}`;
      const row = Object.assign(document.createElement("li"), { className: "notice error", textContent });
      form.querySelector(".uploads")?.append(row);
    }
  }

  /** @param {HTMLInputElement} chooser */
  function addChosen(chooser) {
    const files = [...(chooser.files ?? [])];
    if (chooser.webkitdirectory) addPacked(files.map((file) => ({ path: file.webkitRelativePath, file })));
    else add(files);
    chooser.value = "";
  }

  for (const chooser of form.querySelectorAll("input")) {
    if (chooser.type !== "file") continue;
    chooser.addEventListener("change", () => addChosen(chooser));
    addChosen(chooser); // any that were chosen while this script was loading
  }
  window.addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  window.addEventListener("dragleave", () => form.classList.remove("over"));
  window.addEventListener("drop", (event) => {
    event.preventDefault();
    form.classList.remove("over");
    if (event.dataTransfer) addDropped(event.dataTransfer);
  });
  window.addEventListener("beforeunload", (event) => {
    if (unsent) event.preventDefault();
  });
}

/** @param {string} name */
function progressRow(name) {
  const row = document.createElement("li");
  const bar = Object.assign(document.createElement("progress"), { value: 0, ariaLabel: "Uploaded" });
  row.className = "notice job";
  row.append(Object.assign(document.createElement("strong"), { textContent: name }), bar);
  return row;
}

/**
 * Not `fetch`, which cannot report an upload's progress.
 * @param {string} address
 * @param {FormData} data
 * @param {HTMLElement} row
 * @returns {Promise<{status: number, body: any}>}
 */
function send(address, data, row) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", address);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", csrfToken());
    request.upload.onprogress = ({ loaded, total }) =>
      row.querySelector("progress")?.setAttribute("value", String(loaded / (total || 1)));
    request.onloadend = () => resolve({ status: request.status, body: request.response });
    request.send(data);
  });
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} row
 * @param {string} name
 * @param {{status: number, body: any}} answer
 * @param {string | undefined} then
 */
function finish(form, row, name, { status, body }, then) {
  if (status < 200 || status >= 300) {
    const reason = errorText(body, status);
    row.className = "notice error";
    row.textContent = reason.includes(name) ? reason : `${name}: ${reason}`;
    return;
  }
  if (then) {
    location.assign(then.replace("{id}", body.id));
  } else if (status === 200) {
    row.className = "notice";
    row.textContent = `${name} is here already, as ${body.name}.`;
  } else {
    row.remove();
  }
  form.dispatchEvent(new CustomEvent("uploaded", { bubbles: true, detail: body }));
}
