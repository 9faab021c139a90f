/**
 * `<form data-upload action="API route">` sends each chosen or dropped file on its own, with the form's
 * other fields, and shows progress in its `.uploads` list. Each success fires a bubbling `uploaded` event
 * with the API's answer. With `data-then="/things/{id}/"` the browser then goes there. With
 * `data-together` the files go in one request.
 */

import { csrfToken, errorText } from "./api.js";

/** @param {HTMLFormElement} form */
export function enableUpload(form) {
  const input = /** @type {HTMLInputElement} */ (form.querySelector("input[type=file]"));
  let queue = Promise.resolve();
  let unsent = 0;

  /** @param {File[]} files */
  function add(files) {
    const taken = input.multiple ? files : files.slice(0, 1);
    const batches = "together" in form.dataset && taken.length ? [taken] : taken.map((file) => [file]);
    for (const batch of batches) {
      const data = new FormData(form);
      data.delete(input.name);
      for (const file of batch) data.append(input.name, file);
      const name = batch.map((file) => file.name).join(", ");
      const row = progressRow(name);
      form.querySelector(".uploads")?.append(row);
      unsent += 1;
      queue = queue.then(async () => {
        const { status, body } = await send(form.getAttribute("action") ?? "", data, row);
        unsent -= 1;
        finish(form, row, name, status, body);
      });
    }
    input.value = "";
  }

  input.addEventListener("change", () => add([...(input.files ?? [])]));
  add([...(input.files ?? [])]); // any that were chosen while this script was loading
  window.addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  window.addEventListener("dragleave", () => form.classList.remove("over"));
  window.addEventListener("drop", (event) => {
    event.preventDefault();
    form.classList.remove("over");
    add([...(event.dataTransfer?.files ?? [])]);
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
 * @param {number} status
 * @param {any} body
 */
function finish(form, row, name, status, body) {
  if (status < 200 || status >= 300) {
    const reason = errorText(body, status);
    row.className = "notice error";
    row.textContent = reason.includes(name) ? reason : `${name}: ${reason}`;
    return;
  }
  if (form.dataset.then) {
    location.assign(form.dataset.then.replace("{id}", body.id));
  } else if (status === 200) {
    row.className = "notice";
    row.textContent = `${name} is here already, as ${body.name}.`;
  } else {
    row.remove();
  }
  form.dispatchEvent(new CustomEvent("uploaded", { bubbles: true, detail: body }));
}
