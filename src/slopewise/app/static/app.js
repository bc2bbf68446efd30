// The page's side of the app: it sends each control's action, and draws what comes back.

import { addCopyButtons, copyTable } from "./copy.js";
import { clearComplaints, download, upload } from "./files.js";
import { morphChildren } from "./morph.js";

const app = () => document.getElementById("app");
const on = (type, listener) => document.addEventListener(type, listener);

function send(control, more) {
  clearComplaints();
  app().dataset.busy = "";
  const action = { ...JSON.parse(control.dataset.sends), ...more };
  Shiny.setInputValue("action", action, { priority: "event" });
}

class Page extends Shiny.OutputBinding {
  find(scope) {
    return $(scope).find("#page");
  }

  renderValue(page, html) {
    if (!html) return;
    const template = Object.assign(document.createElement("template"), { innerHTML: html });
    morphChildren(page, template.content);
    document.documentElement.lang = app().lang;
    addCopyButtons(page, app().dataset.copy);
  }
}

Shiny.outputBindings.register(new Page(), "slopewise.page");
$(document).on("shiny:connected", () => Shiny.setInputValue("languages", [...navigator.languages]));
$(document).on("shiny:disconnected", () => document.body.classList.add("disconnected"));

async function confirmCopy(button, copying) {
  await copying;
  button.textContent = app().dataset.copied;
  setTimeout(() => (button.textContent = app().dataset.copy), 1500);
}

on("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const { sends, copies } = button.dataset;
  if (sends) send(button);
  else if (button.dataset.download) download(button);
  else if (copies) {
    confirmCopy(button, navigator.clipboard.writeText(document.getElementById(copies).textContent));
  } else if (button.matches(".copy")) {
    confirmCopy(button, copyTable(button.parentElement.querySelector("table")));
  }
});

on("input", ({ target }) => (target.isBeingTyped = target.type === "text"));
on("focusout", ({ target }) => (target.isBeingTyped = false));

on("change", ({ target }) => {
  target.isBeingTyped = false;
  if (target.type === "file") {
    if (target.files.length) upload(target.files[0]);
    target.value = "";
  } else if (target.dataset.sends) {
    send(target, { value: target.type === "checkbox" ? target.checked : target.value });
  }
});

on("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.dataset.sends) {
    const fields = new FormData(form);
    const value = Object.fromEntries([...fields.keys()].map((name) => [name, fields.getAll(name)]));
    send(form, { value });
  } else if (form.pasted.value.trim()) upload(new Blob([form.pasted.value]));
  else form.pasted.focus();
});

// Cells that are pasted fill the grid from where they land, or on the first screen are the data.
on("paste", (event) => {
  const text = event.clipboardData.getData("text/plain");
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  if (lines.length === 1 && !text.includes("\t")) return;
  if (event.target.matches("[data-takes-blocks] input")) {
    event.preventDefault();
    event.target.isBeingTyped = false;
    send(event.target, { value: lines.map((line) => line.split("\t")) });
  } else if (document.querySelector(".start") && event.target.id !== "pasted") {
    upload(new Blob([text]));
  }
});

on("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
on("dragleave", () => document.body.classList.remove("dragging"));
on("drop", (event) => {
  document.body.classList.remove("dragging");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  upload(event.dataTransfer.files[0]);
});

function addRow(table) {
  const row = table.rows.length;
  const added = table.tBodies[0].appendChild(table.rows[row - 1].cloneNode(true));
  added.cells[0].textContent = row;
  for (const box of added.querySelectorAll("input")) {
    box.value = "";
    box.dataset.sends = JSON.stringify({ ...JSON.parse(box.dataset.sends), row });
  }
}

on("keydown", (event) => {
  const { target, key } = event;
  if (event.isComposing) return; // Enter ends a Korean syllable
  const rows = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[key];
  const side = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" }[key];
  if (rows && target.matches(".sheet input")) {
    event.preventDefault();
    const [table, place] = [target.closest("table"), target.closest("tr").rowIndex + rows];
    if (place === table.rows.length && target.closest("[data-takes-blocks]")) addRow(table);
    const row = table.rows[place];
    const next = row?.cells[target.closest("td, th").cellIndex].querySelector("input") ?? target;
    target.blur();
    next.focus();
    next.select();
  } else if (side && target.role === "tab") {
    target[side]?.focus();
    target[side]?.click();
  } else if ((event.ctrlKey || event.metaKey) && /^Key[ZY]$/.test(event.code)) {
    if (target.isBeingTyped || target.closest("form")) return;
    event.preventDefault();
    const action = event.shiftKey || event.code === "KeyY" ? "redo" : "undo";
    document.querySelector(`header [data-sends*=${action}]`).click();
  }
});

// Nothing is stored, so a reload would lose the work.
window.addEventListener("beforeunload", (event) => {
  if (document.querySelector("body:not(.disconnected) [data-has-data]")) event.preventDefault();
});
