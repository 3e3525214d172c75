// A new page cannot keep the chosen file, so the upload form is sent from here and only its section is replaced.
"use strict";

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const section = form.closest("#upload");
  if (!section || form.dataset.plain) return;
  event.preventDefault();
  const button = event.submitter;
  const body = new FormData(form, button);
  const fields = form.querySelector("fieldset");
  fields.disabled = true;

  const response = await fetch(form.action, { method: "POST", body }).catch(() => null);
  if (response?.redirected) return location.assign(response.url);
  const page = response && new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page?.querySelector("#upload");
  fields.disabled = false;
  if (fresh) {
    fresh.querySelector("[type=file]").files = form.querySelector("[type=file]").files;
    section.querySelector(".report")?.remove();
    form.replaceWith(fresh.querySelector("form"));
    const report = fresh.querySelector(".report");
    if (report) section.querySelector("h2").after(report);
    const news = report ?? section.querySelector("[role=alert]");
    news.tabIndex = -1;
    news.focus();
  } else if (response && response.status < 500) {
    // It was refused before it was read, so the browser can safely send it again and show why.
    form.dataset.plain = "true";
    form.requestSubmit(button);
  } else {
    alert("The site did not answer. Look at your runs before you send the file again.");
  }
});
