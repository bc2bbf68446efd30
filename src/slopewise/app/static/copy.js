// Copy a table so that Word and Excel paste it as a table.

const isNumber = (text) => /^[-+]?[\d.,]+(e[-+]?\d+)?%?$/.test(text);

export function addCopyButtons(root, label) {
  for (const figure of root.querySelectorAll(".sw-table:not(:has(.copy))")) {
    const button = Object.assign(document.createElement("button"), { textContent: label });
    button.className = "small copy";
    figure.append(button);
  }
}

export function copyTable(original) {
  const table = document.createElement("table");
  table.style.cssText = "border-collapse: collapse; border: solid; border-width: 1pt 0";
  const lines = [...original.rows].map((row) => {
    const copy = table.insertRow();
    return [...row.cells].map((cell) => copyCell(cell, copy.insertCell())).join("\t");
  });
  const blob = (text, type) => ({ [type]: new Blob([text], { type }) });
  const item = { ...blob(table.outerHTML, "text/html"), ...blob(lines.join("\n"), "text/plain") };
  return navigator.clipboard.write([new ClipboardItem(item)]);
}

// Gives the cell as plain text. A spreadsheet must read numbers as numbers, and never run a name.
function copyCell(cell, copy) {
  const shown = cell.cloneNode(true);
  shown.querySelectorAll("annotation").forEach((node) => node.remove());
  const text = shown.textContent.normalize("NFC").replaceAll("−", "-").replace(/\s+/g, " ").trim();
  Object.assign(copy, { textContent: text, colSpan: cell.colSpan, rowSpan: cell.rowSpan });
  const styles = [`padding: 2pt 6pt; text-align: ${getComputedStyle(cell).textAlign}`];
  if (cell.tagName === "TH") styles.push("border-bottom: 0.5pt solid");
  if (!isNumber(text)) styles.push("mso-number-format: '\\@'");
  copy.setAttribute("style", styles.join("; "));
  const isFormula = /^[=+\-@]/.test(text) && !isNumber(text.replace(/\*+$/, ""));
  return (isFormula ? "'" : "") + text + "\t".repeat(cell.colSpan - 1);
}
