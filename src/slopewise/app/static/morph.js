// Bring the page into line with new HTML by changing only what differs. Focus, scrolling, open
// sections and half-typed text then outlast a drawing, and a click that is under way is not lost.

const keyOf = (node) => node.dataset?.key;
const isAlike = (a, b) => a.nodeName === b.nodeName && keyOf(a) === keyOf(b);

// A quick typist can reach rows of the grid that the drawing does not have yet.
const isTypedAhead = (node) =>
  node.matches?.("[data-takes-blocks] tr:is(:focus-within, :has(~ :focus-within))");

export function morphChildren(parent, model) {
  const spare = [...parent.childNodes].filter((node) => !node.classList?.contains("added"));
  const pairs = [...model.childNodes].map((wanted) => {
    const place = spare.findIndex((node) => isAlike(node, wanted));
    return [place < 0 ? null : spare.splice(place, 1)[0], wanted];
  });
  spare.filter((node) => !isTypedAhead(node)).forEach((node) => node.remove());
  // Only text and new elements are put into place, since moving an element would take its focus.
  let previous = null;
  for (const [kept, wanted] of pairs) {
    const node = kept ?? wanted;
    const isBehind = previous?.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING;
    if (!kept || isBehind || node.nodeType === Node.TEXT_NODE) {
      previous ? previous.after(node) : parent.prepend(node);
    }
    if (kept) morph(kept, wanted);
    previous = node;
  }
}

function morph(node, model) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return;
  }
  if (node.matches(".document")) return; // its key is a checksum of its contents
  const { value, checked } = model;
  for (const { name } of [...node.attributes]) {
    if (!model.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  morphChildren(node, model);
  // A form's fields are a draft, which is the user's until it is sent.
  if (node.matches("input[data-sends], select[data-sends]") && !node.isBeingTyped) {
    if (node.value !== value) node.value = value;
    node.checked = checked;
  }
}
