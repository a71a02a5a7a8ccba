// Shows HTML from the server. Any element with data-action reports its use, and a message downloads a file.
export function render({ model }) {
  const root = document.createElement("div");
  root.className = "markup";
  const identity = (element) => JSON.stringify([element?.dataset?.action, element?.dataset?.value, element?.id]);

  function draw() {
    const focused = root.contains(root.getRootNode().activeElement) && identity(root.getRootNode().activeElement);
    const opened = new Set([...root.querySelectorAll("details[open]")].map(identity));
    root.innerHTML = model.html;
    for (const details of root.querySelectorAll("details")) details.open ||= opened.has(identity(details));
    if (focused) [...root.querySelectorAll("[data-action]")].find((each) => identity(each) === focused)?.focus();
  }

  root.addEventListener("click", (event) => {
    const target = event.target.closest("[data-action]:not(select)");
    if (!target) return;
    event.preventDefault(); // a checkbox shows what the server says, not what was clicked
    model.send_msg({ action: target.dataset.action, value: target.dataset.value ?? "" });
  });
  root.addEventListener("change", ({ target }) => model.send_msg({ action: target.dataset.action, value: target.value }));
  model.on("msg:custom", ({ name, content }) => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    link.download = name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
  model.on("html", draw);
  draw();
  return root;
}
