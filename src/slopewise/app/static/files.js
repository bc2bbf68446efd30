// Files going in and out. Their errors are shown beside the control that was used.

const app = () => document.getElementById("app");
const address = (route) => `${route}/${Shiny.shinyapp.config.sessionId}`;

function complain(place, message) {
  const note = Object.assign(document.createElement("div"), { textContent: message });
  note.className = "fault added";
  note.role = "alert";
  place.after(note);
}

export function clearComplaints() {
  document.querySelectorAll(".fault.added").forEach((note) => note.remove());
}

export function upload(blob) {
  clearComplaints();
  const place = document.querySelector(".start .pair, .formula, [role=tablist]");
  if (blob.size > app().dataset.mostBytes) return complain(place, app().dataset.tooLarge);
  const request = new XMLHttpRequest();
  const { style, classList } = document.body;
  request.open("POST", `${address("upload")}?name=${encodeURIComponent(blob.name ?? "")}`);
  request.upload.onprogress = (sent) => style.setProperty("--sent", sent.loaded / sent.total);
  request.onloadend = () => {
    classList.remove("uploading");
    if (request.status !== 204) complain(place, request.responseText || app().dataset.unsent);
  };
  style.setProperty("--sent", 0);
  classList.add("uploading");
  request.send(blob);
}

export async function download(button) {
  clearComplaints();
  button.ariaBusy = "true";
  try {
    const response = await fetch(`${address("download")}/${button.dataset.download}`);
    if (!response.ok) return complain(button.closest(".item, .row"), await response.text());
    const link = document.createElement("a");
    link.download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    link.href = URL.createObjectURL(await response.blob());
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } finally {
    button.ariaBusy = null;
  }
}
