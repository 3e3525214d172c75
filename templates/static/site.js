// Conveniences only: every page works without this file.
"use strict";

for (const block of navigator.clipboard ? document.querySelectorAll(".copyable") : []) {
  const button = Object.assign(document.createElement("button"), {
    type: "button",
    className: "copy",
    textContent: "Copy",
  });
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(block.querySelector("pre").textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  block.prepend(button);
}
